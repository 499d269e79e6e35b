// What a function writes before it reads, its callers need not initialise.
#include <stdint.h>

void expand(uint8_t *keys, unsigned rounds)
{
    keys[0] = keys[1] = 1;
    for (unsigned i = 1; i < rounds; i++) {
        keys[2 * i] = keys[2 * i - 1];
        keys[2 * i + 1] = keys[2 * i - 2] ^ 0x1b;
    }
}

void expand_with_a_gap(uint8_t *keys, unsigned rounds)
{
    keys[0] = keys[1] = 1;
    for (unsigned i = 1; i < rounds; i++)
        keys[2 * i] = keys[2 * i - 1];
}

#define ROUNDS (*(volatile uint8_t *)0x40000000 + 1u)

void whole(void)
{
    uint8_t keys[512];
    expand(keys, ROUNDS); // expect: proved precondition
}

void with_a_gap(void)
{
    uint8_t keys[512];
    expand_with_a_gap(keys, ROUNDS); // expect: fails precondition
}
