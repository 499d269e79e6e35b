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
