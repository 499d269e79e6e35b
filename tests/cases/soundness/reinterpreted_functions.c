/* A function is reached by a call of another type once its pointer may be read as that type. */
#include <surec.h>

struct any_driver { int (*read)(void *); };
struct int_driver { int (*read)(int *); };
union handler { int (*narrow)(short *); int (*wide)(long *); };

static int by_int(int *divisor) { return 10 / *divisor; }
static int by_short(short *divisor) { return 10 / *divisor; }
static int by_first(char divisor) { return 10 / divisor; }

static int read_any(struct any_driver *driver, void *state) { return driver->read(state); }
static int call_wide(union handler *handler, long *state) { return handler->wide(state); }
static int call_with_two(int (*handler)(char, int)) { return handler(0, 1); } // expect: fails precondition

int through_a_cast_struct(void) {
    struct int_driver driver = {by_int};
    int zero = 0;
    return read_any((struct any_driver *)&driver, &zero); // expect: fails precondition
}

int through_a_union(void) {
    union handler handler;
    long zero = 0;
    handler.narrow = by_short;
    return call_wide(&handler, &zero); // expect: fails precondition
}

int with_a_spare_argument(void) {
    return call_with_two((int (*)(char, int))by_first);
}
