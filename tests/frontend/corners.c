/* Unusual constructs that gcc accepts. */
typedef int T; struct S { int a, b[2]; T T; ; struct { int z; }; int : 3 __attribute__((unused)); int w : 2 __attribute__((packed)); };
void a1(void) { struct S s = (struct S){}; int *p = (int[]){1,2,}; }
void a2(void) { struct S s = { a: 1, .b = {[0] 1, [1] = 2}, T: 3 }; }
int typedef U; U a3(U U) { return U; }
int (a4)(int (x)) { return x; }
int (*a5(int n))(int) { return (__attribute__((noreturn)) int (*)(int))0; }
void a6(int n, int v[static const n], int w[__restrict]); void a7(int, int [*], int (*)[3], T (T2), int (T));
void a8(void) { register int r __asm__("rax") = 1; asm volatile inline ("" "a" : [T] "=r"(r) : "0"(r) : "cc", "memory"); __asm__(""); asm(""::); }
double a9 = 1.0e+3f + 0x1p-2 + 1.f + .5L + 1.0q + 1.0w + 1.0f32 + 1.0d + 0b11 + 077ull + 1.0i;
void (__attribute__((noreturn)) *b1)(void), __attribute__((weak)) b2(void), * __attribute__((aligned(8))) const b3;
__extension__ typedef long long LL; int b4 = __extension__ (LL)1 + sizeof(__extension__ 1) + sizeof (T) * 2 + sizeof b4;
void b5(int x) { __extension__ ({ x; }); __extension__ int y; for (__attribute__((unused)) int i;;) ; switch (x) case 1 ? 2 : 3: default: ; do ; while (0); }
int b6 = __builtin_offsetof(struct S, b[1]) + __builtin_offsetof(struct S, T) + _Generic(1, T: 1, char *: 2, default: 3);
_Atomic(int) b7; _Atomic int b8; int * _Atomic b9; _Alignas(T) int c1; __thread int c2; unsigned __int128 c3; __int128 unsigned c4; __uint128_t c5;
enum E; enum { X = sizeof(struct { int q; }), Y = X ? 1 : 2, }; struct {} c6; ;;
char c7[] = u8"a" "\x41\(" "??/", c8 = '\''; int c9 = L'a' + 'ab' + U'\U0001F600';
int d1 <:2:> = <% 1 %>;
void d2(void) { extern int d3(int); int d4(void), d5; T: ; typedef char T; T c; { enum { T }; int y = (T) + 1; } }
int d6(a, b, c) int (*a)(int, int); struct { int m; } *b; { return c; }
static inline __attribute__((always_inline)) struct S *__attribute__((pure)) d7(void) { return 0; }
__attribute__((weak)) d8() { } const d9; e1(); *e2;
int e3(void) __asm__("x") __attribute__((nonnull(), format(printf, 0, 0), , ));
void e4(__builtin_va_list ap) { __builtin_va_arg(ap, T *); (void)(T)-1; (void)*(T *)&ap; sizeof(T) & 1; if (1) e5: e6: ; else ; }
typeof(int[2]) e7; __typeof__(e7[0]) e8; typeof(typeof(T) *) e9; const typeof(e7) f1;
struct __attribute__((packed)) S2; struct S3 { __extension__ union { int i; }; _Static_assert(1, "x"); __attribute__((aligned)) int j; char f[]; };
void f2(void) { int a = 1, b = a++ + ++a && a-- & &a == 0; b = a ? : b ? : 0; (void)__func__; (a) = 1; (a)++; b = (a) && b; b = sizeof a && b; }
int f3 [[gnu::unused]] [2]; [[deprecated("x")]] int f4(int x [[maybe_unused]]) { [[gnu::unused]] int y; return 0; }
int f5 = sizeof(void (*)(int a, ...)) + sizeof(int (*(*)[2])(void)) + sizeof(int ()) + sizeof(T (*)(T)) + __alignof__ f5 + __alignof__(*e2);
int f6(int f(), int g(void)) { return (f)() + (*g)(); }
void f7(int x) { int (*p)[x] = (int (*)[x])0; x = ({ __label__ a, b; a: b: x; }); __attribute__((unused)) static y; }
long double _Complex f8; _Complex f9; __signed__ char g1; _Float128 g2; _Float16 g3; _Decimal32 g4 = 1.0df;
typedef int V __attribute__((vector_size(16))), M __attribute__((mode(__QI__))); void g5(void (* const)(void) __attribute__((noreturn)), int __attribute__((unused)));
struct S4 { int (*T)(T); U U; } g6 = { .T = 0 }; int g7(struct S4 *s) { return s->T(s->U) * (s)->U; }
void g8(void) { unsigned bool = 1, true = bool; int alignof = 0, nullptr = alignof; }
