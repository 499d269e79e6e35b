/* The two zeros are equal, and a function can still tell them apart. */
#include <assert.h>
#include <surec.h>

static int is_positive(double x, int tries) {
    int seen = 0;
    for (int i = 0; i < tries; i++) {
        seen |= 1 / x > 0;
    }
    return seen;
}

static void use(double x, int tries) {
    assert(is_positive(x, tries)); // expect: fails assertion
}

void check_one_and_use_the_other(int tries) _ecv_pre(1) {
    if (is_positive(0.0, tries)) {
        use(-0.0, tries);
    }
}
