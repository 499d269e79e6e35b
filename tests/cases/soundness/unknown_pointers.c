/* A store through a pointer of unknown origin is seen by a read through the same pointer. */
// flags: --only assertion
#include <stdlib.h>
#include <surec.h>

int *newest(int n) {
    int *block = 0;
    for (int i = 0; i < n; i++)
        block = calloc(1, sizeof(int));
    return block;
}

void flips(int n) _ecv_pre(n > 1000) {
    int *p = newest(n);
    if (!p)
        return;
    int before = *p;
    *p = ~before;
    _ecv_assert(*p == before); // expect: fails assertion
}
