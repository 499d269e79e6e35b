// Input bytes may be anything, apart from a terminator. One small variable is not a buffer.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static uint8_t weights[128];

unsigned weigh(const uint8_t *text, size_t length)
{
    unsigned total = 0;
    for (size_t i = 0; i < length; i++)
        total += weights[text[i]]; // expect: unproved suspect-contract
    return total;
}

unsigned weigh_masked(const uint8_t *text, size_t length)
{
    unsigned total = 0;
    for (size_t i = 0; i < length; i++)
        total += weights[text[i] & 127];
    return total;
}

unsigned weight_of(const uint8_t *kind)
{
    return weights[*kind];
}

void keep_payload(const uint8_t *frame, size_t size)
{
    if (size >= 1)
        memcpy(weights, frame + 1, frame[0] & 127); // expect: unproved suspect-contract
}

int long_form(const uint8_t *frame, size_t size)
{
    if (size < 2)
        return -1;
    return frame[0] == 0x82 ? frame[5] : frame[1]; // expect: unproved suspect-contract
}

size_t letters(const char *text)
{
    size_t n = 0;
    while (text[n] != 0)
        n++;
    return n;
}
