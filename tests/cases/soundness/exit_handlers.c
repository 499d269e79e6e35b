// `exit` runs the handlers with the statics as they are, so what the file keeps true must hold there too.
#include <stdlib.h>

extern volatile int port;
static const int table[4] = {1, 2, 3, 4};
static int broken, whole;

void work(void)
{
    broken = 9;
    whole = 3;
    if (port)
        exit(1);
    broken = 0;
}

static void report(void)
{
    port = table[whole]; // expect: proved bounds
    port = table[broken]; // expect: required bounds
}

void start(void) { atexit(report); }
