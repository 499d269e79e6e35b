/* Each check at the first value that fails it, and at the last that does not. */
#include <limits.h>
#include <surec.h>

int quotient(int a, int b) _ecv_pre(b != 0) {
    return a / b; // expect: violated overflow
}

int remainder_of(int a, int b) _ecv_pre(b != 0) {
    return a % b; // expect: violated overflow
}

int safe_quotient(int a, int b) _ecv_pre(b != 0; a > INT_MIN) {
    return a / b; // expect: proved overflow
}

int row[4];

int *one_past(void) {
    return row + 4; // expect: proved bounds
}

int *two_past(void) {
    return row + 5; // expect: violated bounds
}

int *one_before(void) {
    return row - 1; // expect: violated bounds
}

int last(void) {
    return row[3]; // expect: proved bounds
}

int after_the_last(void) {
    return row[4]; // expect: violated bounds
}
