// Searches of a sorted array.
#include "sequences.h"

size_t lower_bound(const int * array a, size_t n, int key)
writes()
pre(n <= a.lim; sorted(a, n))
post(result <= n)
post(forall k in 0..(result - 1) :- a[k] < key)
post(forall k in result..(n - 1) :- a[k] >= key)
{
    size_t low = 0, high = n;
    while (low < high) {
        size_t probe = low + (high - low) / 2;
        if (a[probe] >= key) {
            high = probe;
        } else {
            low = probe + 1;
        }
    }
    return low;
}

size_t upper_bound(const int * array a, size_t n, int key)
writes()
pre(n <= a.lim; sorted(a, n))
post(result <= n)
post(forall k in 0..(result - 1) :- a[k] <= key)
post(forall k in result..(n - 1) :- a[k] > key)
{
    size_t low = 0, high = n;
    while (low < high) {
        size_t probe = low + (high - low) / 2;
        if (a[probe] > key) {
            high = probe;
        } else {
            low = probe + 1;
        }
    }
    return low;
}

bool binary_search(const int * array a, size_t n, int key)
writes()
pre(n <= a.lim; sorted(a, n))
returns(key in front(a, n))
{
    size_t at = lower_bound(a, n, key);
    return at != n && a[at] == key;
}
