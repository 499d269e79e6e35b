// A pointer advances by what a count falls, in steps that vary; the twin forgets the last, short step.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void clear_in_pages(uint8_t *data, size_t size)
{
    while (size > 0) {
        size_t chunk = size < 16 ? size : 16;
        memset(data, 0, chunk); // expect: required precondition
        data += chunk;
        size -= chunk;
    }
}

void clear_frame_ok(void)
{
    uint8_t frame[40];
    clear_in_pages(frame, sizeof frame); // expect: proved precondition
}

void clear_frame_bad(void)
{
    uint8_t frame[40];
    for (size_t done = 0; done < sizeof frame; done += 16)
        memset(frame + done, 0, 16); // expect: violated precondition
}
