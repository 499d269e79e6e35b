/* Callers take `_Noreturn` at its word, so the body must keep it. */
#include <stdlib.h>

_Noreturn void comes_back(void) {
} // expect: violated postcondition

_Noreturn void spins(void) {
    for (;;) {
    }
}

_Noreturn void exits(void) {
    exit(1);
}
