/* What builds the inputs, and makes visible the faults that no sanitizer sees. */
#ifndef __clang__
#pragma GCC optimize("trivial-auto-var-init=pattern")
#endif

const char *__asan_default_options(void)
{
    return "handle_abort=1:handle_sigill=1:detect_leaks=0:detect_stack_use_after_return=1:allocator_may_return_null=1:"
           "malloc_fill_byte=254:max_malloc_fill_size=1048576:detect_invalid_pointer_pairs=" SUREC_POINTER_PAIRS;
}
const char *__ubsan_default_options(void) { return "halt_on_error=1:print_stacktrace=1"; }
extern const char *__asan_locate_address(void *, char *, __SIZE_TYPE__, void **, __SIZE_TYPE__ *) __attribute__((weak));
extern void __asan_poison_memory_region(const volatile void *, __SIZE_TYPE__) __attribute__((weak));
extern int __asan_address_is_poisoned(const volatile void *) __attribute__((weak));

static void *surec_object(__SIZE_TYPE__ size)
{
    void *object = __builtin_calloc(size ? size : 1, 1);
    if (object && !size && __asan_poison_memory_region)
        __asan_poison_memory_region(object, 1);
    return object;
}
#define SUREC_STORE(type, address, value) ({ type surec_value = (value); __builtin_memcpy(address, &surec_value, sizeof(type)); })
static void surec_store_bits(char *at, int start, int width, surec_int value)
{
    for (; width > 0; width--, start++, value >>= 1)
        at[start / 8] = (char)((at[start / 8] & ~(1 << start % 8)) | (int)(value & 1) << start % 8);
}

/* The distance in bytes from a pointer to the start or the end of its object. */
static surec_int surec_edge(const volatile void *p, int end)
{
    char name[1];
    void *start = 0;
    __SIZE_TYPE__ size = 0;
    if (!p)
        return 0;
    if (__asan_locate_address)
        __asan_locate_address((void *)p, name, sizeof name, &start, &size);
    if (!start)
        return surec_unknown();
    return surec_address(start) - surec_address(p) + (end && !__asan_address_is_poisoned(start) ? size : 0);
}
static surec_int surec_before(const volatile void *p) { return surec_edge(p, 0); }
static surec_int surec_after(const volatile void *p) { return surec_edge(p, 1); }
static int surec_within(const volatile void *p, surec_int offset, surec_int size)
{
    return surec_before(p) <= offset && offset + size <= surec_after(p);
}
static surec_int surec_strlen(const volatile void *p)
{
    surec_int length = 0, room = surec_after(p);
    while (length < room && ((const volatile char *)p)[length])
        length++;
    return length;
}

/* What the environment gives, in turn, at one place. The last value repeats. */
struct surec_choices { const surec_int *next; int left; };
static surec_int surec_choose(struct surec_choices *list) { return --list->left > 0 ? *list->next++ : *list->next; }
#define SUREC_CHOSEN(list, ...) ({ __auto_type surec_value = ((void)0, __VA_ARGS__); (__typeof__(surec_value))surec_choose(&list); })
static long surec_unknown_function(void) { return 0; }

/* Ordinary memory, in the place of registers at fixed addresses. */
static char surec_device[2L << 20] __attribute__((aligned(4096)));
#define SUREC_DEVICE(address) ((address) ? surec_device + (unsigned long)(address) % (1L << 20) : (char *)0)

#define SUREC_SUBTRACT(message, left, right) ({ \
    __auto_type surec_left = +(left); __auto_type surec_right = +(right); \
    typedef __typeof__(surec_left - surec_right) surec_type; \
    SUREC_CHECK((surec_type)surec_left >= (surec_type)surec_right, message); surec_left - surec_right; })

/* Memory that was never written holds the pattern of -ftrivial-auto-var-init. */
static int surec_is_written(const void *value, int size)
{
    const unsigned char *bytes = value;
    while (size > 0 && (bytes[size - 1] == 0xfe || bytes[size - 1] == 0xaa))
        size--;
    return size > 0;
}
static void *surec_unwritten(void *p) { return p ? __builtin_memset(p, 0xfe, surec_after(p)) : p; }
#define SUREC_WRITTEN(message, ...) ({ \
    __auto_type surec_value = ((void)0, __VA_ARGS__); \
    SUREC_CHECK(surec_is_written((const void *)&surec_value, sizeof surec_value), message); surec_value; })

/* A `writes` clause, as the start and the size of each item. */
static int surec_covers(const surec_int *items, int count, const volatile void *p, surec_int size)
{
    for (; count > 0; count -= 2, items += 2)
        if (items[0] <= surec_address(p) && surec_address(p) + size <= items[0] + items[1])
            return 1;
    return 0;
}
#define SUREC_IN_FRAME(message, items, ...) (*({ \
    __auto_type surec_target = &(__VA_ARGS__); \
    SUREC_CHECK(surec_covers(items, sizeof items / sizeof *items, surec_target, sizeof *surec_target), message); surec_target; }))

/* The inputs and variables, each with what it held before the latest call that must keep to a frame. */
static struct surec_watched { const volatile char *now; char *before; surec_int size; struct surec_watched *next; } *surec_watched;
static void surec_watch(const volatile void *object, surec_int size)
{
    struct surec_watched one = {object, surec_object(size), size, surec_watched};
    *(surec_watched = surec_object(sizeof one)) = one;
}
struct surec_call_frame { const surec_int *items; int count; const char *message; };
static void surec_compare(struct surec_call_frame *frame)
{
    for (struct surec_watched *one = surec_watched; one; one = one->next)
        for (long at = 0; at < one->size; at++)
            SUREC_CHECK(one->now[at] == one->before[at] || surec_covers(frame->items, frame->count, one->now + at, 1), frame->message);
}
/* A call that is still under way after a second may never return, so the frame is checked then too. */
extern void *surec_signal(int, void (*)(int)) SUREC_SYMBOL("signal");
extern unsigned surec_alarm(unsigned) SUREC_SYMBOL("alarm");
static struct surec_call_frame *surec_under_way;
static void surec_on_alarm(int signal) { if (surec_under_way) surec_compare(surec_under_way); }
static void surec_start_call(struct surec_call_frame *frame)
{
    for (struct surec_watched *one = surec_watched; one; one = one->next)
        __builtin_memcpy(one->before, (const void *)one->now, one->size);
    surec_under_way = frame;
    surec_signal(14, surec_on_alarm);
    surec_alarm(1);
}
static void surec_end_call(struct surec_call_frame *frame)
{
    surec_under_way = 0;
    surec_compare(frame);
}
#define SUREC_KEEPS_FRAME(message, items, ...) ({ \
    struct surec_call_frame surec_held __attribute__((cleanup(surec_end_call))) = {items, sizeof items / sizeof *items, message}; \
    surec_start_call(&surec_held); __VA_ARGS__; })

#define _surec_assert(...) SUREC_CHECK((__VA_ARGS__), "assertion fails: " #__VA_ARGS__)
