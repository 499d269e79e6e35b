// flags: -- -include svcomp.h
// A task that defines reach_error itself is judged by the calls of it.
#include <stdlib.h>

void reach_error(void) { abort(); }

int main(void)
{
    int n = __VERIFIER_nondet_int(), twice = 0;
    __VERIFIER_assume(n >= 0 && n < 1000);
    for (int i = 0; i < n; i++)
        twice += 2;
    if (twice != 2 * n)
        reach_error(); // expect: proved assertion
    if (twice == 6)
        reach_error(); // expect: violated assertion
    return 0;
}
