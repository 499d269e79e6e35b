// Algorithms that read an array from its start.
#include "sequences.h"

size_t find(const int * array a, size_t n, int wanted)
writes()
pre(n <= a.lim)
post(result <= n; result < n => a[result] == wanted)
post(forall k in 0..(result - 1) :- a[k] != wanted)
{
    size_t at = 0;
    while (at < n && a[at] != wanted) {
        ++at;
    }
    return at;
}

size_t mismatch(const int * array a, size_t n, const int * array b)
writes()
pre(n <= a.lim; n <= b.lim)
post(result <= n; result < n => a[result] != b[result])
post(agree(a, b, result))
{
    size_t at = 0;
    while (at < n && a[at] == b[at]) {
        ++at;
    }
    return at;
}

bool equal(const int * array a, size_t n, const int * array b)
writes()
pre(n <= a.lim; n <= b.lim)
returns(agree(a, b, n))
{
    return mismatch(a, n, b) >= n;
}

size_t count(const int * array a, size_t n, int wanted)
writes()
pre(n <= a.lim)
post(result <= n)
returns((those x in front(a, n) :- x == wanted).count)
{
    size_t found = 0;
    for (size_t at = 0; at < n; ++at) {
        if (a[at] == wanted) {
            ++found;
        }
    }
    return found;
}

// The first of the greatest elements.
size_t max_element(const int * array a, size_t n)
writes()
pre(n <= a.lim)
post(n == 0 ? result == 0 : result < n)
post(forall k in 0..(n - 1) :- a[k] <= a[result])
post(forall k in 0..(result - 1) :- a[k] < a[result])
{
    size_t best = 0;
    for (size_t at = 1; at < n; ++at) {
        if (a[at] > a[best]) {
            best = at;
        }
    }
    return best;
}

// The first of the least elements.
size_t min_element(const int * array a, size_t n)
writes()
pre(n <= a.lim)
post(n == 0 ? result == 0 : result < n)
post(forall k in 0..(n - 1) :- a[k] >= a[result])
post(forall k in 0..(result - 1) :- a[k] > a[result])
{
    size_t best = 0;
    for (size_t at = 1; at < n; ++at) {
        if (a[at] < a[best]) {
            best = at;
        }
    }
    return best;
}
