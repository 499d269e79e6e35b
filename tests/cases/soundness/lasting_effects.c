/* What a loop or a callee does is still so after it. */
#include <stdlib.h>
#include <string.h>
#include <surec.h>

extern volatile int input;

int freed_in_a_loop(int turns) _ecv_pre(1) {
    int *block = calloc(1, sizeof *block);
    if (!block) {
        return 0;
    }
    for (int i = 0; i < turns; i++) {
        if (input) {
            free(block); // expect: violated lifetime
        }
    }
    return *block; // expect: violated lifetime
}

static void copy(int *to, const int *from, size_t count) {
    memcpy(to, from, count * sizeof *to);
}

int copied_over_by_a_callee(void) {
    int ones[200] = {1}, zeros[200] = {0};
    copy(ones, zeros, 200);
    return 10 / ones[0]; // expect: violated div-zero
}
