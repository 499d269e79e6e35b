/* <stdlib.h>, <errno.h> and <locale.h>. */

/* No object is larger than PTRDIFF_MAX. */
void *malloc(size_t size)
{
    if (size > (size_t)-1 / 2 || __surec_allocation_fails())
        return 0;
    return __surec_allocate(size);
}

void *calloc(size_t count, size_t size)
{
    if (size != 0 && count > (size_t)-1 / 2 / size)
        return 0;
    void *block = malloc(count * size);
    if (block != 0)
        __surec_fill(block, 0, count * size);
    return block;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    return malloc(size);
}

int __model_error_number(void) writes() post(result > 0);

size_t __model_block_size(void * array block)
writes()
returns(block.lim);

/* Asked for no bytes, a library frees the block and returns null or an empty one. */
void *realloc(void *block, size_t size)
pre(__surec_freeable(block))
{
    if (block != 0 && size == 0) {
        __surec_free(block);
        return __surec_choose_int() ? __surec_allocate(0) : 0;
    }
    void *moved = malloc(size);
    if (moved != 0 && block != 0) {
        size_t held = __model_block_size(block);
        __surec_copy(moved, block, held < size ? held : size);
        __surec_free(block);
    }
    return moved;
}

void *reallocarray(void *block, size_t count, size_t size)
pre(__surec_freeable(block))
{
    return size != 0 && count > (size_t)-1 / 2 / size ? 0 : realloc(block, count * size);
}

int posix_memalign(void ** array block, size_t alignment, size_t size)
pre(block != 0; __surec_live(block); __surec_writable(block); block.lim >= 1)
{
    void *made = malloc(size);
    if (made == 0)
        return __model_error_number();
    *block = made;
    return 0;
}

void free(void *block)
pre(__surec_freeable(block))
{
    __surec_free(block);
}

_Noreturn void abort(void) writes();
_Noreturn void exit(int status) writes();
_Noreturn void quick_exit(int status) writes();
_Noreturn void _Exit(int status) writes();

/* A handler is verified by itself, as any function whose address is taken. */
int atexit(void (*handler)(void)) writes() pre(handler != 0);
int at_quick_exit(void (*handler)(void)) writes() pre(handler != 0);

int system(const char * array command) writes() pre(__surec_live(command); command == 0 || isNullTerminated(command));

/* What the `assert` of glibc, musl and newlib calls on failure. */
_Noreturn void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) writes() pre(0);
_Noreturn void __assert_func(const char *file, int line, const char *function, const char *claim) writes() pre(0);

int abs(int x) pre(x > minof(int)) { return x < 0 ? -x : x; }
long labs(long x) pre(x > minof(long)) { return x < 0 ? -x : x; }
long long llabs(long long x) pre(x > minof(long long)) { return x < 0 ? -x : x; }

struct __model_div { int quot, rem; };

struct __model_div div(int a, int b)
pre(b != 0; a > minof(int) || b != -1)
{
    return (struct __model_div){a / b, a % b};
}

struct __model_ldiv { long quot, rem; };

struct __model_ldiv ldiv(long a, long b)
pre(b != 0; a > minof(long) || b != -1)
{
    return (struct __model_ldiv){a / b, a % b};
}

struct __model_lldiv { long long quot, rem; };

struct __model_lldiv lldiv(long long a, long long b)
pre(b != 0; a > minof(long long) || b != -1)
{
    return (struct __model_lldiv){a / b, a % b};
}

/* Sorting only moves elements, so any two that it compares were in the array at the start. */
void qsort(unsigned char * array base, size_t count, size_t size, int (*compare)(const void *, const void *))
pre(base != 0; compare != 0; __surec_live(base); __surec_writable(base); count * size <= base.lim)
{
    if (count < 2)
        return;
    for (size_t left = __model_up_to((size_t)-1); left > 0; left--)
        compare(base + __model_up_to(count - 1) * size, base + __model_up_to(count - 1) * size);
    if (__model_is_initialised(base, count * size))
        __model_may_write(base, count * size);
    else
        for (size_t left = __model_up_to((size_t)-1); left > 0; left--)
            __surec_copy(base + __model_up_to(count - 1) * size, base + __model_up_to(count - 1) * size, size);
}

void *bsearch(const void *key, const unsigned char * array base, size_t count, size_t size,
              int (*compare)(const void *, const void *))
pre(base != 0; compare != 0; __surec_live(base); count * size <= base.lim)
{
    for (size_t left = count == 0 ? 0 : __model_up_to((size_t)-1); left > 0; left--) {
        const unsigned char *element = base + __model_up_to(count - 1) * size;
        if (compare(key, element) == 0)
            return (void *)element;
    }
    return 0;
}

long random(void) writes() post(result in 0..2147483647);
void srandom(unsigned seed) writes();
int rand(void) writes() post(result >= 0);
void srand(unsigned seed) writes();

/* C leaves these undefined for a number out of range. Libraries return some value, as is assumed here. */
int atoi(const char * array s) writes() pre(s != 0; __surec_live(s); isNullTerminated(s));
long atol(const char * array s) writes() pre(s != 0; __surec_live(s); isNullTerminated(s));
long long atoll(const char * array s) writes() pre(s != 0; __surec_live(s); isNullTerminated(s));
double atof(const char * array s) writes() pre(s != 0; __surec_live(s); isNullTerminated(s));

size_t __model_number_length(const char * array s)
writes()
post(result <= __surec_strlen(s));

void __model_skip_number(const char * array s, char **end)
{
    if (end != 0)
        *end = (char *)s + __model_number_length(s);
}

long strtol(const char * array s, char ** array end, int base)
pre(s != 0; __surec_live(s); isNullTerminated(s); base == 0 || base in 2..36)
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    long number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

long long strtoll(const char * array s, char ** array end, int base)
pre(s != 0; __surec_live(s); isNullTerminated(s); base == 0 || base in 2..36)
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    long long number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

unsigned long strtoul(const char * array s, char ** array end, int base)
pre(s != 0; __surec_live(s); isNullTerminated(s); base == 0 || base in 2..36)
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    unsigned long number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

unsigned long long strtoull(const char * array s, char ** array end, int base)
pre(s != 0; __surec_live(s); isNullTerminated(s); base == 0 || base in 2..36)
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    unsigned long long number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

float strtof(const char * array s, char ** array end)
pre(s != 0; __surec_live(s); isNullTerminated(s))
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    float number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

double strtod(const char * array s, char ** array end)
pre(s != 0; __surec_live(s); isNullTerminated(s))
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    double number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

long double strtold(const char * array s, char ** array end)
pre(s != 0; __surec_live(s); isNullTerminated(s))
pre(__surec_live(end); __surec_writable(end); end == 0 || end.lim >= 1)
{
    long double number;
    __model_skip_number(s, end);
    __surec_unknown(number);
    return number;
}

const char * array getenv(const char * array s)
writes()
pre(s != 0; __surec_live(s); isNullTerminated(s))
post(result == 0 || (__surec_live(result) && isNullTerminated(result)));

/* In the "C" locale every character is one byte. */
int mblen(const char * array s, size_t n)
writes()
pre(__surec_live(s); s == 0 || n == 0 || (s.lim >= 1 && __surec_initialised(s)))
post(result in (-1)..1; result <= n);

int mbtowc(wchar_t * array to, const char * array s, size_t n)
pre(__surec_live(to); __surec_writable(to); to == 0 || to.lim >= 1)
pre(__surec_live(s); s == 0 || n == 0 || (s.lim >= 1 && __surec_initialised(s)))
{
    int length = mblen(s, n);
    if (to != 0 && s != 0 && length >= 0)
        __surec_unknown(*to);
    return length;
}

int wctomb(char * array to, wchar_t character)
pre(__surec_live(to); __surec_writable(to); to == 0 || to.lim >= 1)
{
    if (to == 0)
        return 0;
    if (__model_up_to(1) == 0)
        return -1;
    __surec_unknown(*to);
    return 1;
}

ptrdiff_t __model_converted(size_t n) writes() post(result in (-1)..n);

size_t mbstowcs(wchar_t * array to, const char * array s, size_t n)
pre(__surec_live(to); __surec_writable(to); to == 0 || n <= to.lim; s != 0; __surec_live(s); isNullTerminated(s))
{
    ptrdiff_t count = __model_converted(to == 0 ? __surec_strlen(s) : __model_length_within(s, n));
    if (to != 0) {
        __model_may_write((unsigned char *)to, n * sizeof *to);
        __model_write((unsigned char *)to, count > 0 ? (size_t)count * sizeof *to : 0);
        if (count >= 0 && (size_t)count < n)
            to[count] = 0;
    }
    return (size_t)count;
}

size_t wcstombs(char * array to, const wchar_t * array s, size_t n)
pre(__surec_live(to); __surec_writable(to); to == 0 || n <= to.lim; s != 0; __surec_live(s))
pre((to != 0 && n <= s.lim) || (exists k in 0..s.upb :- s[k] == 0))
{
    ptrdiff_t count = __model_converted(to == 0 ? (size_t)-1 / 2 : n);
    if (to != 0) {
        __model_may_write((unsigned char *)to, n);
        __model_write((unsigned char *)to, count > 0 ? (size_t)count : 0);
        if (count >= 0 && (size_t)count < n)
            to[count] = 0;
    }
    return (size_t)count;
}

/* Any library function may set `errno`, so it holds an unknown value each time that it is named. */
int *__errno_location(void)
{
    static int number;
    __surec_unknown(number);
    return &number;
}

int *__errno(void) { return __errno_location(); }
int *__error(void) { return __errno_location(); }

struct lconv {
    char *decimal_point, *thousands_sep, *grouping, *int_curr_symbol, *currency_symbol;
    char *mon_decimal_point, *mon_thousands_sep, *mon_grouping, *positive_sign, *negative_sign;
    char int_frac_digits, frac_digits, p_cs_precedes, p_sep_by_space, n_cs_precedes, n_sep_by_space;
    char p_sign_posn, n_sign_posn, int_p_cs_precedes, int_p_sep_by_space, int_n_cs_precedes, int_n_sep_by_space;
    char int_p_sign_posn, int_n_sign_posn;
};

/* The "C" locale. `setlocale` has no contract, so a program that leaves it is reported. */
struct lconv *localeconv(void)
{
    enum { unset = (char)-1 < 0 ? 127 : 255 };
    static const struct lconv conventions = {
        ".", "", "", "", "", "", "", "", "", "",
        unset, unset, unset, unset, unset, unset, unset, unset, unset, unset, unset, unset, unset, unset
    };
    return (struct lconv *)&conventions;
}
