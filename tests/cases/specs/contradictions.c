// A precondition or assumption that nothing meets is a finding; a claim at file scope is proved, then known.
#include <ecv.h>

int never_called(int n)
pre(n > 10)
pre(n < 5) // expect: unproved precondition
{
    return 100 / n;
}

int assumes_too_much(int n)
pre(n in 1..9)
{
    assume(n > 3);
    assume(n < 2); // expect: unproved assertion
    return n;
}

#ifdef __ECV__
assert((int x, int y) : x < y => x + 1 <= y) // expect: proved assertion
assert((unsigned char x) : x != 200) // expect: violated assertion
assert(forall integer n :- n + 1 > n) // expect: proved assertion

ghost(integer weight(integer n);)
assume(forall integer n :- weight(n) > n)
#endif

void knows_the_axiom(int n)
{
    assert(weight(n) > n - 1); // expect: proved assertion
}
