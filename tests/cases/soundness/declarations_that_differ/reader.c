// An invariant that another file's declaration lacks is not kept there.
#include "types.h"

struct counter {
    int count;
} _ecv_invariant(count >= 0);

positive agreed = 1, disputed = 1;
struct counter *current;

int by_agreed(void) _ecv_pre(1)
{
    return current ? 10 / agreed : 0; // expect: proved div-zero
}

int by_disputed(void) _ecv_pre(1)
{
    return 10 / disputed; // expect: unproved unsupported
}
