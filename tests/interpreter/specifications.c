#include <assert.h>
#include <ecv.h>

#define CLAIM(...) _ecv_assert(__VA_ARGS__)

// run ghost_members(): returns
void ghost_members(void)
{
    int b[10] = {0}, * array p = b + 3;
    CLAIM(p.lwb == -3; p.upb == 6; p.lim == 7; p.count == 10; p.offset == 3; p.base == &b[0]; b.lim == 10);
    CLAIM(6 in p.indices; !(7 in p.indices); ((void *)p).lim == 28; p.all == b);
}

// run mathematical(0): returns
void mathematical(unsigned n)
{
    CLAIM(n - 1 < 0; -1 < n; (unsigned)(n - 1) == maxof(unsigned); ~n > 0; 1 << 70 > 0; minof(signed char) == -128);
    CLAIM(-7 / 2 == -3; -7 idiv 2 == -4; -7 imod 2 == 1; 7 imod -2 == -1; 3 _ecv_pow 4 == 81; (let m = n + 2; m * m == 4));
}

// run sequences(): returns
void sequences(void)
{
    int a[4] = {1, 2, 2, 5}, r[4] = {5, 2, 2, 1};
    CLAIM(+ over a == 10; + over a.take(2) == 3; + over a.drop(3) == 5; a.slice(1, 2) == r.slice(1, 2); a.rev() == r);
    CLAIM(a.isndec(); r.isninc; !r.isndec(); a.head() == 1; a.last() == 5; a.tail()[0] == 2; a.front().count == 3);
    CLAIM(a.concat(r)[4] == 5; a.append(9).last() == 9; a.prepend(9)[1] == 1; 5 in a; !(3 in a); (3..1).count == 0);
    CLAIM((those x in a :- x > 1).count == 3; + over (for x in a yield x * x) == 34; exists x in a :- x == 5);
    CLAIM(_ecv_equalBytes(a + 1, r + 1, 2 * sizeof(int)); disjoint(a[0..1], a[2..3], r); !disjoint(a[0..2], a[2]));
}

// run undefined_is_false(1): returns
// run undefined_is_false(2): fails assertion at +1
void undefined_is_false(int i) { int a[2] = {0}; CLAIM(!(a[i] == 7)); }

// run guarded(2): returns
void guarded(int i) { int a[2] = {0}; CLAIM(i < 2 => a[i] == 0; !(i < 2 && a[i] == 1); (i < 2 ? a[i] : 0) == 0); }

struct pair { int a, b[2]; };

struct pair bumped(struct pair p, int by)
post(result.a == p.a + by; result.b == p.b; result != p)
{ p.a += by; by = 0; return p; }

// run entry_values(1): returns 3
int entry_values(int n) { int *p = &n; *p += 1; CLAIM(old(n) == 1); return bumped((struct pair){n, {3, 4}}, 1).a; }

// run loop_old(): returns
void loop_old(void)
{
    int a[3] = {1, 2, 3};
    ghost(integer steps = 0;)
    for (int i = 0; i < 3; i++)
    writes(i; a)
    keep(steps == i; a.drop(i) == (old a).drop(i); forall k in 0..(i - 1) :- a[k] == 2 * old(a[k]))
    relate((prev a)[i - 1] * 2 == a[i - 1])
    { a[i] *= 2; ghost(steps++;) }
}

// run unlisted_register(): fails frame at +1
void unlisted_register(void) { int n = 0; for (int i = 0; i < 2; i++) writes(i) { int own; own = 1; n = own; } }

int *identity(int *p) { return p; }

// run null_flows(0): fails null at +1
void null_flows(int k) { int * null p = k ? &k : 0; identity(p); }

// run c_assertion(1): returns
// run c_assertion(0): fails assertion at +2
// run c_assertion(5): fails bounds at +1
void c_assertion(int i) { int a[2] = {0, 1}; assert(i >= 0 && (i == 9 || a[i])); }

// run stepping_null(): fails null at +1
int stepping_null(void) { int * array null p = 0; return *p++; }

// run skipped_initialiser(1): fails uninit at +1
int skipped_initialiser(int k) { if (k) goto late; int x = 1; late: return x; }
