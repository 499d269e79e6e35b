// A number that is written a digit at a time needs room for its digits, and not for itself.
#include <stdint.h>

static uint8_t *put_varint(uint8_t *to, uint32_t length)
{
    do {
        *to++ = (uint8_t)(length % 128u);
        length /= 128u;
    } while (length > 0u);
    return to;
}

void room_for_all(uint32_t length)
{
    uint8_t bytes[5];
    put_varint(bytes, length); // expect: proved precondition
}

void room_for_four(void)
{
    uint8_t bytes[4];
    put_varint(bytes, 0xffffffffu); // expect: fails precondition
}

struct reader {
    const uint8_t *next;
    uint32_t left;
};

static int take_pair(struct reader *reader)
{
    if (reader->left < 2u)
        return -1;
    return reader->next[0] + reader->next[1];
}

int take_from_short(void)
{
    uint8_t only = 1;
    struct reader reader = {&only, 1};
    return take_pair(&reader); // expect: proved precondition
}

int take_from_overstated(void)
{
    uint8_t only = 1;
    struct reader reader = {&only, 2};
    return take_pair(&reader); // expect: fails precondition
}
