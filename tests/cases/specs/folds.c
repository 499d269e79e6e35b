// Sums, counts and other folds over ranges of unknown length, each with a twin that must fail.
#include <ecv.h>
#include <stddef.h>
#include <stdint.h>

uint8_t checksum(const uint8_t * array data, size_t n)
pre(n <= data.lim)
returns(^ over for k in 0..(n - 1) yield data[k]) // expect: proved postcondition
{
    uint8_t sum = 0;
    for (size_t i = 0; i < n; ++i)
    keep(sum == ^ over for k in 0..(i - 1) yield data[k])
    {
        sum ^= data[i];
    }
    return sum;
}

uint8_t checksum_with_or(const uint8_t * array data, size_t n)
pre(n <= data.lim)
returns(^ over for k in 0..(n - 1) yield data[k]) // expect: violated postcondition
{
    uint8_t sum = 0;
    for (size_t i = 0; i < n; ++i) {
        sum |= data[i];
    }
    return sum;
}

ghost(
    integer total(const int * array a, integer first, integer limit)
    returns(+ over for k in first..(limit - 1) yield a[k]);
)

void transfer(int * array balance, size_t n, size_t from, size_t to)
pre(n <= balance.lim; from < n; to < n; balance[from] > 0; balance[to] < 1000)
post(total(balance, 0, n) == old total(balance, 0, n)) // expect: proved postcondition
{
    balance[from]--;
    balance[to]++;
}

void transfer_to_itself_gains(int * array balance, size_t n, size_t from, size_t to)
pre(n <= balance.lim; from < n; to < n; balance[from] > 0; balance[to] < 1000)
post(total(balance, 0, n) == old total(balance, 0, n)) // expect: violated postcondition
{
    int raised = balance[to] + 1;
    balance[from]--;
    balance[to] = raised;
}

void splits(const int * array a, size_t m, size_t n)
pre(m <= n; n < a.lim)
{
    assert(total(a, 0, n) == total(a, 0, m) + total(a, m, n)); // expect: proved assertion
    assert(total(a, 1, n + 1) == total(a, 0, n) + a[n] - a[0]); // expect: proved assertion
    assert(total(a + m, 0, n - m) == total(a, m, n)); // expect: proved assertion
    assert(total(a, 0, m) <= total(a, 0, n)); // expect: violated assertion
}

void grows(const int * array a, size_t m, size_t n)
pre(m < n; n <= a.lim; forall k in 0..(n - 1) :- a[k] >= 0)
{
    assert(total(a, 0, m) <= total(a, 0, n)); // expect: proved assertion
    assert(a[m] <= total(a, 0, n)); // expect: proved assertion
    assert(a[m] < total(a, 0, n)); // expect: violated assertion
}

void equal_arrays(const int * array a, const int * array b, size_t n)
pre(n < a.lim; n < b.lim; forall k in 0..(n - 1) :- a[k] == b[k])
{
    assert(total(a, 0, n) == total(b, 0, n)); // expect: proved assertion
    assert(total(a, 0, n + 1) == total(b, 0, n + 1)); // expect: violated assertion
}

void counts(const int * array a, size_t n)
pre(n in 1..a.lim; (those k in 0..(n - 1) :- a[k] != 0).count < n)
{
    assert(exists k in 0..(n - 1) :- a[k] == 0); // expect: proved assertion
    assert(a[0] == 0); // expect: violated assertion
}

uint32_t power_of_three(uint32_t n)
pre(n <= 4)
returns(3 _ecv_pow n) // expect: violated postcondition
{
    return n == 0 ? 1 : 3 * n;
}

void powers(int base, unsigned n)
{
    assert(base _ecv_pow (n + 1) == base _ecv_pow n * base); // expect: proved assertion
}
