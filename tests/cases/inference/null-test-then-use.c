// No precondition may rule out code: a pointer that the function tests for null is not the caller's duty.
#include <stddef.h>

unsigned misses;

int read_or_default_ok(const int *value)
{
    if (value == NULL) {
        misses++;
        return 0;
    }
    return *value; // expect: proved null
}

int read_anyway_bad(const int *value)
{
    if (value == NULL)
        misses++;
    return *value; // expect: violated null
}

void note(int value);

void count_anyway_bad(int *count)
{
    if (count != NULL)
        note(0);
    *count = 0; // expect: violated null
}
