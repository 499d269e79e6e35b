/* Each iteration makes objects of its own, which outlive it or do not. */
#include <stdlib.h>
#include <surec.h>

void blocks_differ(int n) _ecv_pre(n >= 0) {
    int *previous = 0, *current = 0;
    for (int i = 0; i < n; i++) {
        previous = current;
        current = malloc(sizeof(int));
    }
    _ecv_assert(n < 2 || previous == current); // expect: violated assertion
}

void keeps_a_local(int n) _ecv_pre(n >= 0) {
    int outer = 0, *p = &outer;
    for (int i = 0; i < n; i++) {
        int inner = i;
        free(p == &outer ? 0 : p); // expect: violated lifetime
        p = &inner;
    }
}

void addresses_differ(int n) _ecv_pre(n >= 2) {
    unsigned long previous = 0, current = 0;
    for (int i = 0; i < n; i++) {
        void *block = malloc(4);
        if (!block)
            return;
        previous = current;
        current = (unsigned long)block;
    }
    _ecv_assert(previous == current); // expect: fails assertion
}
