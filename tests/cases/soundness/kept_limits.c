/* A limit on a variable must hold however its writers are called, and whoever else can write it. */
#include <surec.h>

static const int table[4];
static unsigned chosen;

static void choose(unsigned *first, unsigned *second) {
    *first = 0;
    *second = 9;
    chosen = *first;
}

void choose_through_one_variable(void) {
    unsigned both;
    choose(&both, &both);
}

int look_up(void) _ecv_pre(1) {
    return table[chosen]; // expect: fails bounds
}

struct own { volatile unsigned at; unsigned turns; };
struct handed { volatile unsigned at; unsigned turns; };
struct device { volatile unsigned at; unsigned turns; };

#define ADVANCE(it) (it->at = (it->at + 1) & 3, it->turns &= 1)
void advance_own(struct own *it) { ADVANCE(it); }
void advance_handed(struct handed *it) { ADVANCE(it); }
void advance_device(struct device *it) { ADVANCE(it); }

void start_transfer(void *target);

int in_ordinary_memory(void) {
    static struct own it;
    it.at = 0;
    return table[it.at]; // expect: proved bounds
}

int after_handing_out(void) {
    static struct handed it;
    start_transfer(&it);
    it.at = 0;
    return table[it.at]; // expect: fails bounds
}

static int restart(struct device *it) {
    it->at = 0;
    return table[it->at]; // expect: fails bounds
}

int at_an_address(void) {
    return restart((struct device *)0x4000);
}
