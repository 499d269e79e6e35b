// What a callee writes counts against its caller's frame, even on a run that does not come back.
#include <stdlib.h>
#include <surec.h>

int errors, total;

static void add(int amount)
{
    if (amount < 0) {
        errors = 1;
        abort();
    }
    total = amount;
}

static void halt(void)
{
    errors = 2;
    for (;;) {}
}

static void add_once(int amount) { add(amount); }

void declared(int amount) _ecv_writes(total; errors) { add_once(amount); } // expect: proved frame
void never_negative(int amount) _ecv_pre(amount >= 0) _ecv_writes(total) { add(amount); } // expect: proved frame
void aborts(int amount) _ecv_writes(total) { add_once(amount); } // expect: violated frame
void hangs(void) _ecv_writes(total) { halt(); } // expect: violated frame

void mark(int depth, int *own, int *other) _ecv_pre(depth >= 0; own != 0; other != 0) _ecv_writes(*own)
{
    if (depth == 0) {
        *own = 1;
        abort();
    }
    mark(depth - 1, other, own); // expect: violated frame
}

void mark_own(int depth, int *own) _ecv_pre(depth >= 0; own != 0) _ecv_writes(*own)
{
    if (depth == 0) {
        *own = 1;
        abort();
    }
    mark_own(depth - 1, own); // expect: proved frame
}

void count_down(int depth) _ecv_pre(depth >= 0) _ecv_writes(total);

static void relay(int depth)
{
    if (depth == 3)
        halt();
    count_down(depth);
}

void count_down(int depth)
{
    if (depth > 0)
        relay(depth - 1); // expect: violated frame
}

void insist(int ok) _ecv_writes(errors) _ecv_post(ok);

static void refuse(int amount)
{
    if (amount < 0)
        insist(0);
}

void insists(int amount) _ecv_writes(total) { refuse(amount); } // expect: violated frame

static void settle(unsigned depth)
{
    if (depth > 0)
        settle(depth - 1);
    else
        total = 0;
}

static void pong(unsigned depth);

static void ping(unsigned depth)
{
    if (depth > 0)
        pong(depth - 1);
}

static void pong(unsigned depth)
{
    if (depth == 2)
        halt();
    if (depth > 0)
        ping(depth - 1);
}

void settles(unsigned depth) _ecv_writes(total) { settle(depth); } // expect: proved frame
void rallies(unsigned depth) _ecv_writes(total) { ping(depth); } // expect: violated frame
