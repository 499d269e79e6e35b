/* An `asm` label or an alias is another name for the same thing. */
#include <surec.h>

int parts = 1;
extern int pieces __asm__("parts");

int share(int among) {
    return 10 / among;
}

int divide(int among) __asm__("share");

int through_a_variable(void) {
    parts = 1;
    pieces = 0;
    return 10 / parts; // expect: violated div-zero
}

int through_a_function(void) {
    return divide(0); // expect: violated precondition
}

static int hidden = 1;
extern int shown __attribute__((alias("hidden")));
void elsewhere(void);

int through_an_alias(void) {
    hidden = 1;
    elsewhere();
    return 10 / hidden; // expect: unproved div-zero
}
