// What every function of a file keeps true of a static asks nothing of callers.
#include <stdint.h>

static uint8_t slots[4];
static unsigned kept, broken_in_call;

void advance(void)
{
    kept++;
    if (kept == 4u)
        kept = 0u;
}

uint8_t current(void)
{
    return slots[kept]; // expect: proved bounds
}

uint8_t other(void)
{
    return slots[broken_in_call]; // expect: required bounds
}

void call_back(uint8_t (*callback)(void));

void advance_other(void)
{
    broken_in_call = (broken_in_call & 3u) + 1u;
    call_back(other);
    broken_in_call &= 3u;
}
