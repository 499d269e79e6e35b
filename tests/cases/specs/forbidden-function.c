// A header of ours forbids all calls of reach_error, which is no contradiction of the user's.
#include <svcomp.h>

void reach_error(void) {}

void guarded(int n) _ecv_pre(n > 0) { if (n < 0) reach_error(); } // expect: proved assertion
void unguarded(int n) _ecv_pre(n >= 0) { if (n < 1) reach_error(); } // expect: violated assertion
