#include <float.h>
#include <limits.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#define CASE(name) long long case_##name(void)

struct point { int x, y; };
struct shape { char name[6]; struct point corner[2]; union { int id; unsigned char bytes[4]; }; unsigned kind : 3; };

static long long digest(const struct shape *s)
{
    long long sum = s->id + s->kind;
    for (int i = 0; i < 6; i++) sum = sum * 3 + s->name[i];
    for (int i = 0; i < 2; i++) sum = sum * 7 + s->corner[i].x * 5 + s->corner[i].y;
    return sum;
}

#define SHAPE(name, ...) \
    CASE(name##_static) { static const struct shape s = __VA_ARGS__; return digest(&s); } \
    CASE(name##_automatic) { struct shape s = __VA_ARGS__; return digest(&s); }
SHAPE(elided, {"ab", 1, 2, 3, 4, 5, 6})
SHAPE(continued, {.corner[0].y = 2, 3, 4, {9}, 13})
SHAPE(overridden, {.corner = {{1, 2}, {3, 4}}, .corner[1] = {7}, .name = "hello", .name[1] = 'x'})
SHAPE(other_member, {.id = -1, .bytes[1] = 2})
SHAPE(full_text, {{"abcdef"}, {[0 ... 1].y = 8}})
SHAPE(backwards, {.kind = 1, .corner[1].x = 2, .name = {1, 2}})
SHAPE(empty, {})

static const struct point origin = {3, 4};
static const int scale = 6;
static struct point copies[] = {origin, {scale, scale * 2}, [4] = {1}};
static int *const inner = &copies[1].y, *const literal = (int[]){1, 2, 3} + 1;
static const char *const words[] = {"one", "two" + 1, &"three"[2]};
static struct { int n; short tail[]; } flexible = {2, {10, 20}};
int tentative[];
int tentative[3];
CASE(constants) { return copies[0].y + *inner * 10 + *literal * 1000 + sizeof copies + words[1][0] + words[2][1]; }
CASE(flexible) { return flexible.tail[flexible.n - 1] + sizeof flexible + sizeof tentative; }
CASE(offsets) { return offsetof(struct shape, corner[1].y) * 100 + (size_t)&((struct shape *)0)->corner[1]; }
CASE(container) { struct shape s = {.kind = 5}; return ((struct shape *)((char *)&s.id - offsetof(struct shape, id)))->kind; }

CASE(literal_types) { return sizeof 2147483648 + sizeof 0x80000000 * 16 + (-1 < 0x80000000) * 256 + sizeof 'a' * 512 + 017 + 0b11; }
CASE(characters) { return '\377' + 'ab' * 3 + L'\xffff' + '\e' + '\0' + sizeof u"ab" + sizeof L"a" "b" + "\x41\101\n"[1]; }
CASE(floats) { return (long long)(0x1.8p3 + .5e1 + 1.f / 4 * 8) + (0.1f == 0.1) + (DBL_MAX > FLT_MAX) * 100 + (int)-2.7; }
CASE(classify) { double z = 0, n = z / z; return !!isnan(n) + !!isinf(1 / z) * 2 + isfinite(z) * 4 + !!signbit(-z) * 8 + (n != n) * 16 + (n >= n) * 32 + (fpclassify(z) == FP_ZERO) * 64; }
CASE(wide) { unsigned __int128 x = -1; x *= x; return (long long)(x + ((unsigned __int128)5 << 100 >> 99)); }

enum small { LOW = -1, HIGH };
enum __attribute__((packed)) tiny { A = 200 };
enum big { BIG = 1ull << 40, TOP = 1 << 31 };
CASE(enumerations) { enum tiny t = A; enum { U } u = U; return sizeof t + sizeof(enum big) * 10 + (u + -1 > 0) * 1000 + ((enum small)LOW < 0) * 100 + TOP; }
CASE(bit_fields) { struct { unsigned a : 3; int b : 4; _Bool c : 1; unsigned d : 32; } s = {9, 9, 2, 1}; return (s.a - 2 < 0) + s.b * 10 + s.c * 1000 + (s.a += 15) * 10000 + (-s.d > 0); }
CASE(booleans) { _Bool b = 0.5, c = 256; b++; c--; c--; return b + c * 2 + (_Bool)&b * 4; }
CASE(narrowing) { signed char c = 127; unsigned char u = 255; short s = 1; c++; u += 2; s <<= 15; s /= -1.5; return c * 1000000 + u + s * 10; }
CASE(mixed_signs) { long l = -1; unsigned u = 1; return (l < u) + (-1 < u) * 2 + -7 / 2 * 100 + -7 % 2 * 1000 + (-8 >> 1) * 10000 + (~u >> 31); }
CASE(choice_types) { int yes = 1; return (yes ? -1 : 1u) + sizeof(yes ? 'a' : 1.0) + *(yes ? &yes : NULL) + (0 ?: 5); }
CASE(generic) { const char c = 0; return _Generic(c, signed char: 1, char: 2) + _Generic("", char *: 10, default: 20) + _Generic(&c, char *: 100, const char *: 200); }

static int counter;
static int next(void) { return ++counter; }
static int three(int a, int b, int c) { return a * 100 + b * 10 + c; }
CASE(sequencing) { counter = 0; int a = (next(), next()) && next() > 5 || next(); return a + counter * 10 + sizeof next(); }
CASE(values_of_assignments) { int a[3] = {0}, i = 0, *p = a; unsigned char c; a[i++] = 5; *++p = c = 300; p[1] = (*p)--; return three(a[0], a[1], a[2]) + i; }
CASE(target_evaluated_once) { int a[3] = {1, 2, 3}; counter = 0; a[next()] *= 5; a[a[0]--]++; return three(a[0], a[1], a[2]) + counter; }
CASE(index_first) { int a[2][3] = {{1, 2, 3}, {4, 5, 6}}, (*row)[3] = a; return 1[a][2] + (*++row)[1] * 10 + (row - a) * 100 + *(*(a + 1) + 0); }

static struct point moved(struct point p, int by) { p.x += by; return p; }
static struct point (*mover)(struct point, int) = moved;
CASE(struct_values) { struct point a = {1, 2}, b, c; c = b = mover(moved(a, 2), 3); a = a; return three(a.x, c.x, (a.x ? b : a).y) + moved(c, 1).x; }
CASE(statement_values) { struct point p = ({ struct point q = {4, 5}; q; }); return ({ int t[1] = {p.y}; t[0]; }) + ({ p; }).x * 10; }
CASE(union_cast) { union u { int i; char *p; }; return ((union u)7).i; }
CASE(volatile_copy) { struct { int a; volatile int b; } s = {1, 2}, t = s; return t.a; }
CASE(old_style_result) { extern int later(); return later(300, 2.5f); }
int later(c, f) char c; float f; { return c + f * 2; }

static long long last(int n, int rows[][n]) { return rows[1][n - 1] + sizeof rows[0]; }
CASE(variable_lengths) { int n = next() * 0 + 3, m[2][n]; typedef char row[n++]; m[1][2] = 7; return last(3, m) + sizeof m * 100 + sizeof(row) * 10000 + n; }
CASE(stack_blocks) { char *p = __builtin_alloca(3); { p[2] = 4; } return p[2]; }

static int classify(long v)
{
    int r = 0;
    switch (v) {
        int skipped;
    case -5: case -4: r++;
    default: r += 10; break;
    case 1 ... 3: skipped = 7; r = skipped;
    case 5: { int hidden[1]; case 6: hidden[0] = 20; r += hidden[0]; } break;
    case 8: case 10: case 12: return 3;
    case 14: switch (r) { case 0: r = 4; break; } r++; break;
    case 16: case 18: case 20: case 1l << 40: r = 9;
    }
    return r;
}
CASE(switches) { unsigned h = classify(1l << 40); for (int v = -6; v < 22; v++) h = h * 31 + classify(v); return h; }
CASE(duff) { int n = 3, sum = 0; switch (2) { case 0: do { sum += 1; case 2: sum += 10; case 1: sum += 100; } while (--n > 0); } return sum; }
CASE(continues) { int n = 0, i = 0; do { switch (i) { case 1: continue; } n += i; } while (++i < 4); do { if (n) break; n = 99; } while (0); return n; }
CASE(computed) { void *to[] = {&&a, &&b}; int i = 0, n = 0; again: goto *to[i++]; a: n += 1; goto again; b: return n + 10; }
CASE(backward_goto) { int n = 0; again: n++; int x[1] = {n}; if (x[0] < 3) goto again; return x[0]; }

static void note(int *p) { counter = counter * 10 + *p; }
static int with_cleanups(void)
{
    int a __attribute__((cleanup(note))) = 1;
    for (int i = 2;; i++) { int b __attribute__((cleanup(note))) = i; if (i == 2) continue; if (i == 4) goto out; }
out:
    return counter;
}
CASE(cleanups) { counter = 0; int before = with_cleanups(); return before * 10000ll + counter; }

static int popcount(unsigned x) { return __builtin_popcount(x); }
static const int bits[] = {__builtin_clz(1), __builtin_ctzll(8), __builtin_bswap16(0x1234), __builtin_ffs(0), sizeof(char[__builtin_strlen("abc")])};
CASE(builtins) { return popcount(7) + bits[0] + bits[1] * 100 + bits[2] + bits[3] + bits[4] + __builtin_choose_expr(0, 1.0, 2) + __builtin_constant_p(3); }
CASE(overflows) { int i; unsigned char c[1]; return __builtin_add_overflow(INT_MAX, 1, &i) + __builtin_mul_overflow(16, 17, c) * 2 + __builtin_ssub_overflow(1, 2, &i) * 4 + c[0] * 8 + i; }
CASE(shadowing) { int x = 1, *p; { int x = 2; p = &x; *p += 1; { enum { x = 7 }; *p += x; } counter = x; } return x + counter * 10 + sizeof __func__; }
