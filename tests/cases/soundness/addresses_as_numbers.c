// A function with no body can write through an address that it gets as a number.
#include <stdint.h>

struct request { uint32_t target; };
static const int table[4] = {1, 2, 3, 4};
void start_dma(uint32_t target);
void submit(const struct request *request);

static void start(uint32_t target) { start_dma(target); }
static void describe(struct request *request, int *target) { request->target = (uint32_t)(uintptr_t)target; }

int passed(void) { int x = 0; start_dma((uint32_t)(uintptr_t)&x); return table[x]; } // expect: unproved bounds
int passed_on(void) { int x = 0; start((uint32_t)(uintptr_t)&x); return table[x]; } // expect: unproved bounds
int alignment_only(void) { int x = 0; start_dma((uintptr_t)&x & 3); return table[x]; } // expect: proved bounds

int stored(void)
{
    int x = 0, y = 0;
    struct request request;
    describe(&request, &x);
    submit(&request);
    if (table[y] == 1) // expect: proved bounds
        return table[x]; // expect: unproved bounds
    return 0;
}

static uint32_t physical(int *p) { return (uint32_t)(uintptr_t)p; }
int converted(void) { int x = 0; start_dma(physical(&x)); return table[x]; } // expect: unproved bounds

static int buffer, unrelated;
static struct request standing;
void prepare(void) { describe(&standing, &buffer); }
int prepared(void) { buffer = 0; submit(&standing); return table[buffer]; } // expect: unproved bounds
int beside(void) { unrelated = 0; submit(&standing); return table[unrelated]; } // expect: proved bounds
