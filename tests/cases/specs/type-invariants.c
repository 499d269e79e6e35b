// Invariants are proved wherever a value gets its type, and known wherever one is read.
#include <ecv.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned invariant(value < 60) minute;
typedef minute invariant(value >= 1) late_minute;

typedef struct {
    unsigned used, capacity;
    minute since;
    int note;
    invariant(used <= capacity)
} store;

typedef struct { int low, high; } invariant(value.low <= value.high) interval;

minute alarm_minute = 30; // expect: proved constraint
minute wrong_minute = 75; // expect: violated constraint
late_minute never_set[3]; // expect: violated constraint
static int slots[60];

int slot_at(minute m) pre(true) { return slots[m]; } // expect: proved bounds
int slot_of_alarm(void) pre(true) { return slots[alarm_minute]; } // expect: proved bounds
int slot_among(const minute * array all, size_t k) pre(k < all.lim) { return slots[all[k]]; } // expect: proved bounds
minute next(minute m) pre(true) { return (m + 1) % 60; } // expect: proved constraint
void tick(minute *m) pre(true) { ++*m; } // expect: violated constraint
int at_any(unsigned n) pre(n <= 60) { return slot_at(n); } // expect: violated constraint
unsigned cast(unsigned n) pre(n <= 60) { return (minute)n; } // expect: violated constraint
late_minute narrowed(minute m) pre(true) { return m; } // expect: violated constraint

void specifications_know(const minute * array all, size_t n)
pre(n <= all.lim)
post(alarm_minute < 60; forall k in 0..(n - 1) :- all[k] <= maxof(minute)) // expect: proved postcondition
{
    assert(forall minute m :- m < 60); // expect: proved assertion
    assert(minof(late_minute) == 1); // expect: proved assertion
}

void forges(minute *m) pre(true) { *(unsigned *)m = 99; } // expect: unproved unsupported

unsigned room(const store *s) pre(true) { return s->capacity - s->used; } // expect: proved unsigned-sub

void grow(store *s)
pre(s->capacity < 1000)
{
    s->used += 2;
    s->note = 0;
    s->capacity += 2;
} // expect: proved constraint

unsigned shows_it_broken(store *s)
pre(s->capacity < 1000)
{
    s->used += 2;
    unsigned left = room(s); // expect: violated constraint
    s->capacity += 2;
    return left;
}

store copies_it_broken(store *s)
pre(s->capacity < 1000)
{
    s->used += 2;
    store copy = *s; // expect: violated constraint
    s->capacity += 2;
    return copy;
}

void empty_all(store * array all, size_t n)
pre(n <= all.lim)
{
    for (size_t i = 0; i < n; ++i) {
        all[i].capacity = 0;
        all[i].used = 0;
    }
} // expect: proved constraint

unsigned from_a_list(unsigned n)
pre(n < 5)
{
    store fine = { 1, 4, 0, 0 }; // expect: proved constraint
    store partial = { n }; // expect: violated constraint
    return fine.used + partial.used;
}

unsigned made_by_hand(void)
{
    store * null s = malloc(sizeof *s);
    if (!s) return 0;
    memset(s, 0, sizeof *s);
    s->capacity = 8;
    unsigned left = room(s); // expect: proved constraint
    free(s);
    return left;
}

void spoilt_by_bytes(store *s) pre(s.lim == 1) { memset(s, 255, sizeof *s); } // expect: unproved unsupported

void widen(interval *i) pre(i->high < 100) { i->high++; } // expect: proved constraint
void shrink(interval *i) pre(i->high > 0) { i->high--; } // expect: violated constraint

void through_a_number(minute *m) pre(true) { *(unsigned *)(size_t)m = 99; } // expect: unproved unsupported

extern void scan(int count, ...);
int as_any_argument(void) { minute m = 0; scan(1, &m); return slots[m]; } // expect: unproved unsupported

static int at_unsigned(int (*f)(unsigned)) pre(true) { return f(1); }
int by_a_pointer(void) { return at_unsigned(slot_at); } // expect: unproved unsupported
