// Bags, sets, sorted copies, extremes and chosen elements, each with a twin that must fail.
#include <ecv.h>
#include <stddef.h>

void exchange(int * array a, size_t i, size_t j)
pre(i < a.lim; j < a.lim)
post(a.all.ranb == (old a.all).ranb) // expect: proved postcondition
{
    int kept = a[i];
    a[i] = a[j];
    a[j] = kept;
}

void exchange_loses_one(int * array a, size_t i, size_t j)
pre(i < a.lim; j < a.lim)
post(a.all.ranb == (old a.all).ranb) // expect: violated postcondition
{
    a[i] = a[j];
    a[j] = a[i];
}

void exchange_twice(int * array a, size_t i, size_t j, size_t k)
pre(i < a.lim; j < a.lim; k < a.lim)
{
    ghost(_ecv_seq<int> before = a.all;)
    exchange(a, i, j);
    exchange(a, j, k);
    assert(a.all.permndec() == before.permndec()); // expect: proved assertion
    assert(a.all == before); // expect: violated assertion
}

void order_pair(int * array a)
pre(a.lwb == 0; a.lim == 2)
post(a.all == (old a.all).permndec()) // expect: proved postcondition
post(a.all.ran == (old a.all).ran) // expect: proved postcondition
{
    if (a[0] > a[1]) {
        int kept = a[0];
        a[0] = a[1];
        a[1] = kept;
    }
}

void order_pair_by_copying(int * array a)
pre(a.lwb == 0; a.lim == 2)
post(a.all == (old a.all).permndec()) // expect: violated postcondition
{
    if (a[0] > a[1]) {
        a[0] = a[1];
    }
}

int least(const int * array a, size_t n)
pre(a.lwb == 0; n in 1..a.lim)
returns(a.all.take(n).min()) // expect: proved postcondition
{
    int best = a[0];
    for (size_t i = 1; i < n; ++i)
    keep(best == a.all.take(i).min())
    {
        if (a[i] < best) best = a[i];
    }
    return best;
}

int greatest_is_last(const int * array a, size_t n)
pre(a.lwb == 0; n in 1..a.lim)
returns(a.all.take(n).max()) // expect: violated postcondition
{
    return a[n - 1];
}

size_t position(const int * array a, size_t n, size_t hint)
pre(hint < n; n <= a.lim; forall i in 0..(n - 1); j in (i + 1)..(n - 1) :- a[i] != a[j])
returns(that k in 0..(n - 1) :- a[k] == a[hint]) // expect: proved postcondition
{
    return hint;
}

size_t position_among_repeats(const int * array a, size_t n, size_t hint)
pre(hint < n; n <= a.lim)
returns(that k in 0..(n - 1) :- a[k] == a[hint]) // expect: violated postcondition
{
    return hint;
}

void choices(int n)
pre(n > 5)
{
    assert((any k in 0..n :- k > 2) > 2); // expect: proved assertion
    assert((any k in 0..n :- k > 2) == (any k in 0..n :- k > 2)); // expect: proved assertion
    assert((any k in 0..n :- k > 2) == 3); // expect: unproved assertion
}

static const int readings[5] = { 4, 1, 4, 9, 2 };

ghost(
    bool ascends(_ecv_seq<int> s) returns(forall k in 1..s.upb :- s[k - 1] <= s[k]);
    _ecv_seq<int> evens(_ecv_seq<int> s) returns(those x in s :- x % 2 == 0);
)

void tables(void)
{
    assert(readings.all.ran.count == 4); // expect: proved assertion
    assert(readings.all.permndec()[1] == 2); // expect: proved assertion
    assert(evens(readings.all)[2] == 2); // expect: proved assertion
    assert((let rest = readings.all.slice(1, 3); ascends(rest) && * over rest == 36)); // expect: proved assertion
    assert(ascends(readings.all)); // expect: violated assertion
}
