// A ghost function is relied on only where it is defined, and a recursive one only once it is proved to end.
#include <ecv.h>
#include <stddef.h>
#include <stdint.h>

ghost(
    integer zeros(const int * array v, integer n)
    pre(n in 0..v.lim)
    decrease(n) // expect: proved variant
    returns(n == 0 ? 0 : zeros(v, n - 1) + (v[n - 1] == 0 ? 1 : 0))
    post(result in 0..n); // expect: proved postcondition

    integer hash_of(const uint8_t * array v, integer n)
    pre(n in 0..v.lim)
    returns(n == 0 ? 7 : (hash_of(v, n - 1) * 31 + v[n - 1]) % 1009);

    integer endless(integer n)
    decrease(n) // expect: violated variant
    returns(endless(n) + 1);

    integer boastful(integer n)
    pre(n >= 0)
    returns(n / 2)
    post(result < n); // expect: violated postcondition

    int first(const int * array v) returns(v[0]);
    integer half(integer n) pre(n % 2 == 0) returns(n / 2);
    integer secret(integer n) post(result in 0..9);

    void doubles(integer n)
    pre(n >= 0)
    decrease(n)
    post(2 * (+ over (0..n)) == n * (n + 1)) // expect: proved postcondition
    {
        if (n > 0) doubles(n - 1);
    }
)

size_t count_zeros(const int * array v, size_t n)
pre(n <= v.lim)
returns(zeros(v, n)) // expect: proved postcondition
{
    size_t count = 0;
    for (size_t i = 0; i < n; ++i)
    keep(count == zeros(v, i))
    {
        if (v[i] == 0) ++count;
    }
    return count;
}

size_t count_zeros_but_first(const int * array v, size_t n)
pre(n <= v.lim)
returns(zeros(v, n)) // expect: violated postcondition
{
    size_t count = 0;
    for (size_t i = 1; i < n; ++i) {
        if (v[i] == 0) ++count;
    }
    return count;
}

// A write past the part that has been hashed leaves its hash alone.
unsigned append(uint8_t * array v, size_t n, unsigned hash, uint8_t byte)
pre(n < v.lim; hash == hash_of(v, n); hash < 1009)
returns(hash_of(v, n + 1)) // expect: proved postcondition
{
    v[n] = byte;
    return (hash * 31 + byte) % 1009;
}

unsigned overwrite(uint8_t * array v, size_t n, unsigned hash, uint8_t byte)
pre(n in 1..v.lim; hash == hash_of(v, n); hash < 1009)
returns(hash_of(v, n)) // expect: violated postcondition
{
    v[n - 1] = byte;
    return hash;
}

void from_a_paradox(int n)
{
    assert(endless(n) == 0 && n == 3); // expect: fails assertion
}

void reads_nothing(const int * array v)
pre(v.lim >= 0)
{
    assert(first(v) == first(v)); // expect: violated assertion
}

void halves(int n)
pre(n in 0..100)
{
    assert(half(2 * n) == n); // expect: proved assertion
    assert(half(n) <= n); // expect: violated assertion
}

void keeps_its_secret(int *p, int n)
pre(secret(n) > 3)
{
    *p = 0;
    assert(secret(n) in 4..9); // expect: proved assertion
    assert(secret(n) == 4); // expect: unproved assertion
}

void uses_a_lemma(int n)
pre(n >= 0)
{
    ghost(doubles(n);) // expect: proved precondition
    assert(2 * (+ over (0..n)) == n * n + n); // expect: proved assertion
    ghost(doubles(n - 1);) // expect: violated precondition
}
