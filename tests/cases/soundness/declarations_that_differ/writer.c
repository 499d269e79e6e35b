#include "types.h"

extern positive agreed;
extern int disputed;
extern struct counter *current;

void reset(void)
{
    current = 0;
    agreed = 1;
    disputed = 0; // expect: unproved unsupported
}
