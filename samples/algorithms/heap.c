// A binary heap in an array, with its least element first.
#include "sequences.h"

ghost(
    bool is_heap(const int * array a, integer n)
    returns(forall k in 1..(n - 1) :- a[(k - 1) / 2] <= a[k]);

    // By induction on the way up from the element.
    void root_is_at_most(const int * array a, integer n, integer k)
    pre(n <= a.lim; is_heap(a, n); k in 0..(n - 1))
    decrease(k)
    post(a[0] <= a[k])
    {
        if (k > 0) root_is_at_most(a, n, (k - 1) / 2);
    }

    void root_is_least(const int * array a, integer n)
    pre(n <= a.lim; is_heap(a, n))
    post(forall k in 0..(n - 1) :- a[0] <= a[k])
    {
        for (integer k = 0; k < n; ++k) decrease(n - k) root_is_at_most(a, n, k);
    }
)

void heap_push(int * array a, size_t n, int item)
writes(a[0..n])
pre(n < a.lim; is_heap(a, n))
post(is_heap(a, n + 1))
post(front(a, n + 1).ranb == (old front(a, n)).append(item).ranb)
{
    a[n] = item;
    size_t at = n;
    while (at > 0 && a[(at - 1) / 2] > a[at])
    keep(at <= n)
    keep(forall k in 1..n :- k != at => a[(k - 1) / 2] <= a[k])
    keep(forall k in 1..n :- at > 0 && (k - 1) / 2 == at => a[(at - 1) / 2] <= a[k])
    {
        size_t parent = (at - 1) / 2;
        int kept = a[parent];
        a[parent] = a[at];
        a[at] = kept;
        at = parent;
    }
}

// Moves the least element to the end, and leaves a heap before it.
int heap_pop(int * array a, size_t n)
writes(a[0..(n - 1)])
pre(n in 1..a.lim; is_heap(a, n))
post(forall k in 0..(n - 1) :- result <= old a[k])
post(result == a[n - 1]; is_heap(a, n - 1))
post(front(a, n).ranb == (old front(a, n)).ranb)
{
    ghost(root_is_least(a, n);)
    const size_t rest = n - 1;
    const int least = a[0];
    a[0] = a[rest];
    a[rest] = least;
    size_t at = 0;
    while (at < rest / 2)
    keep(forall k in 1..(rest - 1) :- (k - 1) / 2 != at => a[(k - 1) / 2] <= a[k])
    keep(forall k in 1..(rest - 1) :- at > 0 && (k - 1) / 2 == at => a[(at - 1) / 2] <= a[k])
    {
        size_t child = 2 * at + 1;
        if (child + 1 < rest && a[child + 1] < a[child]) {
            ++child;
        }
        if (a[at] <= a[child]) {
            break;
        }
        int kept = a[child];
        a[child] = a[at];
        a[at] = kept;
        at = child;
    }
    return least;
}
