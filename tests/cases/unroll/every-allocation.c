// A program whose only choices are whether allocations fail is run in each way that they can go.
#include <stdlib.h>

static unsigned scrambled(unsigned rounds)
{
    unsigned x = 1;
    for (unsigned i = 0; i < rounds; i++)
        x = (x * 5u + 3u) ^ (x >> 3);
    return x;
}

int survives(void)
{
    char *a = malloc(8), *b = malloc(8);
    unsigned at = scrambled(500) == scrambled(250 + 250) ? 7 : 8;
    if (a != NULL && b != NULL)
        a[at] = b[at] = 0; // expect: proved bounds
    free(a);
    free(b);
    return 0;
}

int forgets_the_second(void)
{
    char *a = malloc(8), *b = malloc(8);
    if (a != NULL && scrambled(500) == scrambled(250 + 250))
        b[0] = 0; // expect: violated null
    free(a);
    free(b);
    return 0;
}
