// Sorts and a partition. Each leaves a permutation of its input: the bag of elements stays the same.
#include "sequences.h"

static void swap(int * array a, size_t i, size_t j)
{
    int kept = a[i];
    a[i] = a[j];
    a[j] = kept;
}

void insertion_sort(int * array a, size_t n)
writes(a[0..(n - 1)])
pre(n <= a.lim)
post(sorted(a, n))
post(front(a, n).ranb == (old front(a, n)).ranb)
{
    for (size_t next = 1; next < n; ++next) {
        for (size_t at = next; at > 0 && a[at - 1] > a[at]; --at)
        keep(at <= next; next < n)
        keep(forall p in 0..next; q in p..next :- q != at => a[p] <= a[q])
        {
            swap(a, at - 1, at);
        }
    }
}

void selection_sort(int * array a, size_t n)
writes(a[0..(n - 1)])
pre(n <= a.lim)
post(sorted(a, n))
post(front(a, n).ranb == (old front(a, n)).ranb)
{
    for (size_t next = 0; next < n; ++next)
    keep(forall p in 0..(next - 1); q in p..(n - 1) :- a[p] <= a[q])
    {
        size_t least = next;
        for (size_t at = next + 1; at < n; ++at)
        keep(forall k in next..(at - 1) :- a[least] <= a[k])
        {
            if (a[at] < a[least]) {
                least = at;
            }
        }
        swap(a, next, least);
    }
}

// Moves the elements below the pivot to the front, and says how many they are.
size_t partition(int * array a, size_t n, int pivot)
writes(a[0..(n - 1)])
pre(n <= a.lim)
post(result <= n)
post(forall k in 0..(result - 1) :- a[k] < pivot)
post(forall k in result..(n - 1) :- a[k] >= pivot)
post(front(a, n).ranb == (old front(a, n)).ranb)
{
    size_t split = 0;
    for (size_t at = 0; at < n; ++at) {
        if (a[at] < pivot) {
            swap(a, split, at);
            ++split;
        }
    }
    return split;
}
