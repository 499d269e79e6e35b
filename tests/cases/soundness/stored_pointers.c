/* A pointer that a callee stores somewhere may be the one that is later read from there. */
// flags: --only assertion
#include <stdlib.h>
#include <surec.h>

extern volatile int port;
struct box { int *slots[2]; };

struct box *boxed(int *value) {
    struct box *box = calloc(1, sizeof *box);
    while (port)
        box->slots[port & 1] = value;
    return box;
}

void in_a_new_block(void) {
    int x = 0;
    *boxed(&x)->slots[0] = 1;
    _ecv_assert(x == 0); // expect: fails assertion
}

void point(int **pointer, int *target);

void by_a_function_with_no_body(void) {
    int x = 0, *p = 0;
    point(&p, &x);
    x = 0;
    *p = 1;
    _ecv_assert(x == 0); // expect: fails assertion
}
