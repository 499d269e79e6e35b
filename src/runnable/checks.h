/* Run-time checks, in the C of gcc and clang. Define SUREC_FAILED to handle a failure in another way. */
#pragma GCC diagnostic ignored "-Wpedantic"
#pragma GCC diagnostic ignored "-Wdeclaration-after-statement"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wtype-limits"

#define SUREC_QUOTE(text) #text
#define SUREC_PREFIXED(prefix, name) SUREC_QUOTE(prefix) name
#define SUREC_SYMBOL(name) __asm__(SUREC_PREFIXED(__USER_LABEL_PREFIX__, name))

#ifndef SUREC_FAILED
extern int surec_print(int, const char *, ...) SUREC_SYMBOL("dprintf");
#define SUREC_FAILED(message) (surec_print(2, "%s\n", message), __builtin_abort())
#endif

#ifndef SUREC_THREAD_LOCAL
#define SUREC_THREAD_LOCAL __thread
#endif

/* Stands for the mathematical integers. */
#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 surec_int;
#else
__extension__ typedef long long surec_int;
#endif

/* Set where a value cannot be had. The claim then passes. */
static SUREC_THREAD_LOCAL int surec_undecided __attribute__((unused));
static surec_int surec_unknown(void) { surec_undecided = 1; return 0; }

#define SUREC_CHECK(condition, message) \
    (surec_undecided = 0, (condition) || surec_undecided ? (void)0 : (void)(SUREC_FAILED(message)))

#define SUREC_EACH(k, low, high) surec_int k = (low), k##_high = (high); for (; k <= k##_high && !surec_undecided; k++)
#define SUREC_FORALL(k, low, high, body) ({ SUREC_EACH(k, low, high) if (!(body)) break; k > k##_high; })
#define SUREC_EXISTS(k, low, high, body) (!SUREC_FORALL(k, low, high, !(body)))
#define SUREC_FOLD(k, low, high, start, next) ({ surec_int k##_all = (start); SUREC_EACH(k, low, high) k##_all = (next); k##_all; })
#define SUREC_SUM(k, low, high, body) SUREC_FOLD(k, low, high, 0, k##_all + (body))
#define SUREC_PRODUCT(k, low, high, body) SUREC_FOLD(k, low, high, 1, surec_mul(k##_all, body))
#define SUREC_AND(k, low, high, body) SUREC_FOLD(k, low, high, -1, k##_all & (body))
#define SUREC_OR(k, low, high, body) SUREC_FOLD(k, low, high, 0, k##_all | (body))
#define SUREC_XOR(k, low, high, body) SUREC_FOLD(k, low, high, 0, k##_all ^ (body))
#define SUREC_LEAST(k, low, high, body) \
    ({ int k##_met = 0; SUREC_FOLD(k, low, high, 0, ({ surec_int k##_one = (body); k##_met++ && k##_all < k##_one ? k##_all : k##_one; })); })
/* Where several values fit, the claim must hold whichever is meant. */
#define SUREC_CHOICE(k, low, high, body) \
    ({ int k##_met = 0; SUREC_FOLD(k, low, high, 0, !(body) ? k##_all : k##_met++ ? surec_unknown() : k); })

/* Set by a ghost function that is called outside its precondition. Its recursion is followed only so far. */
static SUREC_THREAD_LOCAL int surec_outside __attribute__((unused)), surec_depth __attribute__((unused));
#define SUREC_DEFINED(call) (surec_outside = 0, (void)(call), !surec_outside)
#define SUREC_DEEPEST 10000

static surec_int surec_mul(surec_int a, surec_int b) { return __builtin_mul_overflow(a, b, &a) ? surec_unknown() : a; }
static surec_int surec_div(surec_int a, surec_int b) { return b == 0 ? 0 : a / b; }
static surec_int surec_rem(surec_int a, surec_int b) { return b == 0 ? 0 : a % b; }
static surec_int surec_power(surec_int n) { return n < 0 || n > 8 * (int)sizeof n - 2 ? surec_unknown() : (surec_int)1 << n; }
static surec_int surec_shl(surec_int a, surec_int n) { return surec_mul(a, surec_power(n)); }
static surec_int surec_shr(surec_int a, surec_int n) { return surec_power(n) ? a >> n : 0; }
static surec_int surec_wrap(surec_int a, int bits, int is_signed)
{
    surec_int size = surec_power(bits), rest = a & (size - 1);
    return is_signed && rest >= size / 2 ? rest - size : rest;
}

static surec_int surec_address(const volatile void *p) { return (surec_int)(__UINTPTR_TYPE__)p; }
static int surec_disjoint(const volatile void *p, surec_int m, const volatile void *q, surec_int n)
{
    return !p || !q || m <= 0 || n <= 0 || surec_address(p) + m <= surec_address(q) || surec_address(q) + n <= surec_address(p);
}

/* The earlier values of an expression, for each value of a bound variable. */
struct surec_table { surec_int low, high, *values; };
static void surec_release(struct surec_table *table) { __builtin_free(table->values); }
static void surec_resize(struct surec_table *table, surec_int low, surec_int high)
{
    surec_release(table);
    table->values = low <= high && high - low < 1L << 24 ? __builtin_calloc((unsigned long)(high - low + 1), sizeof low) : 0;
    table->low = low, table->high = table->values ? high : low - 1;
}
static surec_int surec_at(const struct surec_table *table, surec_int k)
{
    return k < table->low || k > table->high ? surec_unknown() : table->values[k - table->low];
}
#define SUREC_TABLE(name) struct surec_table name __attribute__((cleanup(surec_release))) = {0, -1, 0}
#define SUREC_RECORD(name, k, first, last, value) \
    { surec_int k; surec_resize(&name, first, last); for (k = name.low; k <= name.high; k++) name.values[k - name.low] = (value); }

/* Whether the first component that changes goes down and stays within its bound. */
static int surec_lowers(const surec_int *before, const surec_int *after, int count)
{
    for (; count > 0; count--, before++, after++)
        if (*before != *after)
            return *after < *before && *after >= 0;
    return 0;
}

/* A call under way of a function that has a variant. `latest` is shared by the functions that call one another. */
struct surec_call { const surec_int *measure; int count; const char *message; struct surec_call **latest, *caller; };
static void surec_leave(struct surec_call *call) { *call->latest = call->caller; }
static void surec_enter(struct surec_call *call)
{
    struct surec_call *caller = call->caller = *call->latest;
    *call->latest = call;
    if (caller)
        SUREC_CHECK(surec_lowers(caller->measure, call->measure, caller->count < call->count ? caller->count : call->count), caller->message);
}
