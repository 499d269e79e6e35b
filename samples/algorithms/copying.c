// Algorithms that write each of the first n elements once.
#include "sequences.h"

void fill(int * array a, size_t n, int item)
writes(a[0..(n - 1)])
pre(n <= a.lim)
post(forall k in 0..(n - 1) :- a[k] == item)
{
    for (size_t at = 0; at < n; ++at) {
        a[at] = item;
    }
}

// The arrays may overlap if the copy goes downwards.
void copy(const int * array from, size_t n, int * array to)
writes(to[0..(n - 1)])
pre(n <= from.lim; n <= to.lim; disjoint(from[0..(n - 1)], to[0..0]))
post(forall k in 0..(n - 1) :- to[k] == old from[k])
{
    for (size_t at = 0; at < n; ++at) {
        to[at] = from[at];
    }
}

void reverse_copy(const int * array from, size_t n, int * array to)
writes(to[0..(n - 1)])
pre(n <= from.lim; n <= to.lim; disjoint(from[0..(n - 1)], to[0..(n - 1)]))
post(forall k in 0..(n - 1) :- to[k] == old from[n - 1 - k])
post(front(from, n) == old front(from, n))
{
    for (size_t at = 0; at < n; ++at) {
        to[at] = from[n - 1 - at];
    }
}

void replace_copy(const int * array from, size_t n, int * array to, int unwanted, int instead)
writes(to[0..(n - 1)])
pre(n <= from.lim; n <= to.lim; disjoint(from[0..(n - 1)], to[0..(n - 1)]))
post(forall k in 0..(n - 1) :- to[k] == (old from[k] == unwanted ? instead : old from[k]))
post(front(from, n) == old front(from, n))
{
    for (size_t at = 0; at < n; ++at) {
        to[at] = from[at] == unwanted ? instead : from[at];
    }
}

void swap_ranges(int * array a, size_t n, int * array b)
writes(a[0..(n - 1)]; b[0..(n - 1)])
pre(n <= a.lim; n <= b.lim; disjoint(a[0..(n - 1)], b[0..(n - 1)]))
post(front(a, n) == old front(b, n))
post(front(b, n) == old front(a, n))
{
    for (size_t at = 0; at < n; ++at) {
        int kept = a[at];
        a[at] = b[at];
        b[at] = kept;
    }
}
