// An operation that is sure to fail gives one finding. What stands beside it, or comes later, is still checked.
#include <stddef.h>

struct reading { int unit, values[4]; };
int table[2];

int null_member(struct reading *r) { return r == NULL ? r->unit : 0; } // expect: violated null
void null_store(void) { int *p = NULL; *p = 1; } // expect: violated null
int past_local(void) { int own[2] = {0}; return own[2] + 1; } // expect: violated bounds
int unset_pointer(void) { int *p; return *p; } // expect: violated uninit
int unset_divisor(void) { int parts; return 10 / parts; } // expect: violated uninit

int neighbours(int *p)
{
    int zero = 0;
    int both = table[2] // expect: violated bounds
        ^ (10 / zero); // expect: fails div-zero
    table[2] = both; // expect: fails bounds
    return *p;
}
