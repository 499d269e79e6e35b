// A precondition may not exclude just the value that the function's own test lets through.
#include <assert.h>
#include <stdint.h>
#include <string.h>

#define SLOTS 8

static int slots[SLOTS];
static char name[16];

static int slot(int at)
{
    if (at < 0 || at > SLOTS)
        return -1;
    return slots[at]; // expect: unproved suspect-contract
}

int slot_by_way_of_helper(int at)
{
    return slot(at);
}

int slot_asserted(unsigned at)
{
    assert(at <= SLOTS);
    return slots[at]; // expect: unproved suspect-contract
}

int slot_asserted_well(unsigned at)
{
    assert(at < SLOTS);
    return slots[at];
}

void rename_loosely(const char *text, unsigned length)
{
    if (length > sizeof name)
        return;
    memcpy(name, text, length);
    name[length] = 0; // expect: unproved suspect-contract
}

uint32_t bit(unsigned place)
{
    return place <= 32 ? UINT32_C(1) << place : 0; // expect: unproved suspect-contract
}

int share(int total, int parts)
{
    if (parts < 0)
        return 0;
    return total / parts; // expect: unproved suspect-contract
}

int successor_of_lesser(int a, int b)
{
    return a <= b ? a + 1 : b;
}

int deepest(const char *text, unsigned length)
{
    char open[32];
    int depth = 0;
    for (unsigned i = 0; i < length && depth <= 32; i++)
        if (text[i] == '(')
            open[depth++] = text[i]; // expect: unproved suspect-contract
    return depth;
}
