#include <ecv.h>

// run half(3): rejected
// run half(4): returns 2
// run calls_half(3): fails precondition at +2, precondition at +1
int half(int x) pre(x % 2 == 0) { return x / 2; }
int calls_half(int x) { return half(x); }

int total;
// run add(1): returns 0
// run add(2): fails postcondition at +1, with result = 0
int add(int x) post(total == old(total) + x) { total += 1; x = 0; return x; }

// run count(0, 10): returns 10
// run count(11, 10): fails invariant at +2, on entry to the loop, with x = 11
// run count(0, 11): fails invariant at +1, after an iteration, with x = 12
int count(int x, int n) { while (x < n) keep(x <= 10) { x += 2; } return x; }

// run measured(3, 1): returns 4
// run measured(2, 1): fails variant at +3, an iteration takes it from 0 to -1
// run measured(-1, 1): fails variant at +2, it is -1 when the first iteration starts
// run measured(3, 0): fails variant at +1, an iteration takes it from 3 to 3
int measured(int top, int step) { int x = 0; while (x < 4) decrease(top - x) { x += step; } return x; }

// run pairs(): returns 0
int pairs(void) { int a = 2, b = 0; while (a > 0) decrease(a; b) { if (b > 0) b--; else a--, b = 3; } return a; }

// run related(1): returns 3
// run related(0): fails relation at +1, across an iteration, with x = 0
int related(int step) { int x = 0; while (x < 3) relate(prev(x) < x) { x += step; } return x; }

// run never_comes_round(1): fails invariant at +1
int never_comes_round(int x) { while (x) keep(x == 0) { break; } return x; }

// run descend(4, 2): returns 0
// run descend(1, 2): fails variant at +1, it goes from 1 to -1 at the call of `descend`
int descend(int n, int step) decrease(n) { return n <= 0 ? 0 : descend(n - step, step); }

int cells[4];
// run framed(1): returns
// run framed(2): fails frame at +2, `cells` is written
static void set(int i) { int own[1]; own[0] = i; cells[i] = own[0]; }
void framed(int i) writes(cells[0..1]) { set(i); }

// run quantified(3): returns
// run quantified(4): fails assertion at +1
void quantified(int n) { int a[4] = {1, 2, 3}; assert(forall k in 0..(n - 1) :- a[k] > 0); }

static int twice(int x) { return 2 * x; }
// run specified_by_call(2): returns 4
// run specified_by_call(3): fails postcondition at +1, with result = 9
int specified_by_call(int x) returns(twice(x)) { return x * x; }

int fetch(int *to) writes(*to) post(result == *to);
// run unconfirmed_choice(): inconclusive
int unconfirmed_choice(void) { int x = 0; return 1 / fetch(&x); }
