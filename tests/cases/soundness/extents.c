/* Accesses stay within what the precondition asks for only if nothing else was taken on trust. */
#include <surec.h>

extern volatile unsigned port;

unsigned pick(const int *p) _ecv_pre(p != 0) {
    unsigned i = port & 3;
    return p[i] ? i : i; // expect: fails bounds
}

void set_picked(int *p) _ecv_pre(p != 0) {
    p[pick(p)] = 1;
}

void after_a_callees_finding(void) {
    int cells[4] = {0};
    set_picked(cells);
    _ecv_assert(cells[0] == 0); // expect: fails assertion
}

void set_asserted(int *p) _ecv_pre(p != 0) {
    _ecv_assert(p.lim >= 4); // expect: fails assertion
    p[port & 3] = 1;
}

void after_a_claim(void) {
    int cells[4] = {0};
    set_asserted(cells);
    _ecv_assert(cells[0] == 0); // expect: fails assertion
}

void fill(int *p);

void fill_deep(int *p, int n) {
    if (n > 0)
        fill_deep(p, n - 1);
    else
        fill(p);
}

void after_a_recursion(int n) _ecv_pre(n > 0) {
    int cells[4] = {0};
    fill_deep(cells, n);
    _ecv_assert(cells[2] == 0); // expect: fails assertion
}
