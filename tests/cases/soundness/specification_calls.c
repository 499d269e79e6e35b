/* A function that a specification calls means all of its runs, and not just the short ones. */
#include <surec.h>

int count(int n) _ecv_pre(n >= 0; n <= 1000) {
    int i = 0;
    while (i < n)
        i++;
    return i;
}

int counted(int n) _ecv_pre(n >= 0; n <= 1000) {
    return count(n);
}

void claims_too_much(int n) _ecv_pre(n >= 0; n <= 1000) {
    _ecv_assert(counted(n) < 900); // expect: fails assertion
}
