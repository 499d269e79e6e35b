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

void free(void *block)
pre(__surec_freeable(block))
{
    __surec_free(block);
}

_Noreturn void abort(void) writes();
_Noreturn void exit(int status) writes();
_Noreturn void quick_exit(int status) writes();
_Noreturn void _Exit(int status) writes();

/* What the `assert` of glibc, musl and newlib calls on failure. */
_Noreturn void __assert_fail(const char *claim, const char *file, unsigned line, const char *function) writes() pre(0);
_Noreturn void __assert_func(const char *file, int line, const char *function, const char *claim) writes() pre(0);

int abs(int x) pre(x > minof(int)) { return x < 0 ? -x : x; }
long labs(long x) pre(x > minof(long)) { return x < 0 ? -x : x; }
long long llabs(long long x) pre(x > minof(long long)) { return x < 0 ? -x : x; }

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

char * array getenv(const char * array s)
writes()
pre(s != 0; __surec_live(s); isNullTerminated(s))
post(result == 0 || (__surec_live(result) && isNullTerminated(result)));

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
