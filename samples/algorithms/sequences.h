// What the contracts say of the first n elements of arrays.
#ifndef SEQUENCES_H
#define SEQUENCES_H

#include <ecv.h>
#include <stdbool.h>
#include <stddef.h>

ghost(
    _ecv_seq<int> front(const int * array a, integer n)
    returns(for k in 0..(n - 1) yield a[k]);

    bool agree(const int * array a, const int * array b, integer n)
    returns(forall k in 0..(n - 1) :- a[k] == b[k]);

    bool sorted(const int * array a, integer n)
    returns(forall p in 0..(n - 1); q in p..(n - 1) :- a[p] <= a[q]);
)

#endif
