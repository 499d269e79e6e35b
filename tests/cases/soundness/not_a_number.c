/* NaN is neither less than, greater than nor equal to anything. */
#include <surec.h>

int equals_itself(double x) _ecv_pre(1) {
    return 10 / (x == x); // expect: violated div-zero
}

int is_on_one_side(double x) _ecv_pre(1) {
    return 10 / (x <= 0 || 0 < x); // expect: violated div-zero
}

int has_passed_a_test(double x) _ecv_pre(x > 0) {
    return 10 / (x == x); // expect: proved div-zero
}
