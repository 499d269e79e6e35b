/* A summary must keep a write that a later, equal one does not stand for. */
#include <string.h>
#include <surec.h>

void fill_thrice(char *p) {
    memset(p, 0, 4);
    memset(p, 1, 4);
    memset(p, 0, 4);
}

void sees_the_last_fill(void) {
    char bytes[4];
    fill_thrice(bytes);
    _ecv_assert(bytes[0] == 1); // expect: violated assertion
}

extern volatile unsigned port;

void mark(int *p, int again) _ecv_pre(p != 0; p.lim >= 4) {
    p[port & 3] = 1;
    if (again)
        p[port & 3] = 1;
}

void sees_the_first_mark(void) {
    int marks[4] = {0};
    mark(marks, 0);
    _ecv_assert(marks[0] == 0); // expect: violated assertion
}
