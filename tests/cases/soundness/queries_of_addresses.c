// Two calls agree only if the answer does not depend on where the callee's own variables lie.
#include <assert.h>
#include <stdint.h>
#include <surec.h>

static int by_number(int count)
{
    int parity = 0;
    for (int i = 0; i < count; i++)
        parity ^= (i >> 4) & 1;
    return parity;
}

static int by_address(int count)
{
    int parity = 0;
    for (int i = 0; i < count; i++)
        parity ^= ((uintptr_t)&parity >> 4) & 1;
    return parity;
}

static void use_number(int count)
{
    assert(by_number(count));
}

static void use_address(int count)
{
    assert(by_address(count)); // expect: unproved assertion
}

void test_first(int count) _ecv_pre(1)
{
    if (by_number(count))
        use_number(count); // expect: proved precondition
    if (by_address(count))
        use_address(count);
}
