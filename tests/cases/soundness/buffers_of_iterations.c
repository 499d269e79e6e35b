/* What an iteration leaves in its own buffer says nothing of the next one, and must not end the loop. */
#include <surec.h>

int table[4];
extern volatile int input;

void filled(void) _ecv_pre(1) {
    for (int *at = table; at < table + 4; at++) {
        char text[4] = "abc";
    }
    int seen = input;
    _ecv_assert(seen != 6); // expect: violated assertion
}

void stored(void) _ecv_pre(1) {
    for (int i = 0; i < 200; i++) {
        int own[200];
        own[i] = 1;
    }
    int seen = input;
    _ecv_assert(seen != 6); // expect: fails assertion
}
