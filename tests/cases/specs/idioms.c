// Common loops and claims that need few or no invariants, and twins that must fail.
#include <ecv.h>
#include <stddef.h>
#include <stdint.h>

ghost(
    _ecv_seq<int> part(const int * array a, integer first, integer limit)
    returns(for k in first..(limit - 1) yield a[k]);

    integer occurrences(const int * array a, integer n, int v)
    pre(n in 0..a.lim)
    decrease(n)
    returns(n == 0 ? 0 : occurrences(a, n - 1, v) + (a[n - 1] == v ? 1 : 0));

    integer rest_of(const int * array a, integer i, integer n)
    pre(0 <= i; n <= a.lim)
    decrease(n - i)
    returns(i >= n ? 5 : a[i] + rest_of(a, i + 1, n));

    integer walked(const int * array a, integer n)
    pre(n in 0..a.lim)
    decrease(n)
    returns(n == 0 ? 0 : a[0] + walked(a + 1, n - 1));
)

void exchange(int * array a, size_t n, size_t i, size_t j)
pre(n <= a.lim; i < n; j < n)
post(forall int v :- occurrences(a, n, v) == old occurrences(a, n, v)) // expect: proved postcondition
{
    int kept = a[i];
    a[i] = a[j];
    a[j] = kept;
}

void recursions_are_sums(const int * array a, size_t n, int v)
pre(n <= a.lim)
{
    assert(occurrences(a, n, v) in 0..n); // expect: proved assertion
    assert(rest_of(a, 0, n) == 5 + (+ over part(a, 0, n))); // expect: proved assertion
    assert(walked(a, n) == + over part(a, 0, n)); // expect: proved assertion
    assert(rest_of(a, 1, n) == 5 + walked(a, n)); // expect: violated assertion
}

void shuffle(int * array a, size_t first, size_t limit)
writes(a[first..(limit - 1)])
pre(first <= limit; limit <= a.lim)
post(part(a, first, limit).ranb == (old part(a, first, limit)).ranb);

void shuffle_some(int * array a, size_t first, size_t limit, size_t n)
pre(first < limit; limit <= n; n <= a.lim; forall k in 0..(n - 1) :- a[k] > 0)
post(part(a, 0, n).ranb == (old part(a, 0, n)).ranb) // expect: proved postcondition
post(a[first] > 0) // expect: proved postcondition
post(a[first] == old a[first]) // expect: unproved postcondition
{
    shuffle(a, first, limit);
}

void bounded_sum(const int * array a, size_t n)
pre(n <= a.lim; forall k in 0..(n - 1) :- a[k] in 3..100)
{
    assert(+ over part(a, 0, n) in (3 * n)..(100 * n)); // expect: proved assertion
    assert(+ over part(a, 0, n) <= 99 * n); // expect: violated assertion
}

uint8_t checksum(const uint8_t * array a, size_t n)
pre(n <= a.lim)
returns((+ over for k in 0..(n - 1) yield a[k]) % 256) // expect: proved postcondition
{
    uint8_t sum = 0;
    for (size_t i = 0; i < n; ++i) sum += a[i];
    return sum;
}

void shift_up(int * array a, size_t n)
pre(n < a.lim)
post(forall k in 1..n :- a[k] == old a[k - 1]) // expect: proved postcondition
{
    for (size_t i = n; i > 0; --i) a[i] = a[i - 1];
}

void shift_up_from_below(int * array a, size_t n)
pre(n < a.lim)
post(forall k in 1..n :- a[k] == old a[k - 1]) // expect: violated postcondition
{
    for (size_t i = 1; i <= n; ++i) a[i] = a[i - 1];
}

size_t remove_all(int * array a, size_t n, int v)
pre(n <= a.lim)
post(result <= n; forall k in 0..(result - 1) :- a[k] != v) // expect: proved postcondition
post(result == n - old occurrences(a, n, v)) // expect: proved postcondition
{
    size_t kept = 0;
    for (size_t i = 0; i < n; ++i) {
        if (a[i] != v) a[kept++] = a[i];
    }
    return kept;
}

typedef struct {
    int items[16];
    unsigned used;
    invariant(used <= 16; part(items, 0, used).isndec())
} ordered;

void append(ordered *s, int x)
pre(s->used < 16; s->used == 0 || s->items[s->used - 1] <= x)
{ s->items[s->used++] = x; } // expect: proved constraint

void append_anything(ordered *s, int x)
pre(s->used < 16)
{ s->items[s->used++] = x; } // expect: violated constraint
