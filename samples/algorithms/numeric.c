// Counting up, adding up, and a square root.
#include "sequences.h"
#include <stdint.h>

void iota(int * array a, size_t n, int start)
writes(a[0..(n - 1)])
pre(n <= a.lim; start + n <= maxof(int))
post(forall k in 0..(n - 1) :- a[k] == start + k)
{
    for (size_t at = 0; at < n; ++at) {
        a[at] = start;
        ++start;
    }
}

int accumulate(const int * array a, size_t n, int total)
writes()
pre(n <= a.lim)
pre(forall m in 0..n :- total + (+ over front(a, m)) in minof(int)..maxof(int))
returns(total + (+ over front(a, n)))
{
    for (size_t at = 0; at < n; ++at) {
        total += a[at];
    }
    return total;
}

uint32_t square_root(uint32_t n)
writes()
post(result * result <= n; n < (result + 1) * (result + 1))
{
    uint32_t low = 0, high = 65536;
    while (high - low > 1) {
        uint32_t probe = low + (high - low) / 2;
        if (probe * probe <= n) {
            low = probe;
        } else {
            high = probe;
        }
    }
    return low;
}
