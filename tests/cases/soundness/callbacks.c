/* A function with no body may call back whatever it is handed, however that is wrapped. */
#include <surec.h>

struct handler { void (*run)(void); };
void dispatch(const struct handler *handler);
void call(void (*run)(void));

static int state;

static void change(void) {
    state = 1;
}

void in_a_struct(void) {
    struct handler handler = {change};
    state = 0;
    dispatch(&handler);
    _ecv_assert(state == 0); // expect: unproved assertion
}

void in_a_table(void) {
    static const struct handler handler = {change};
    state = 0;
    dispatch(&handler);
    _ecv_assert(state == 0); // expect: unproved assertion
}

void forward(void (*run)(void)) {
    call(run);
}

void through_a_callee(void) {
    state = 0;
    forward(change);
    _ecv_assert(state == 0); // expect: unproved assertion
}
