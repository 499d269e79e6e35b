// The comparison that qsort and bsearch are handed must be safe on the array's elements.
#include <stdlib.h>

static int by_value(const void *a, const void *b)
{
    int x = *(const int *)a, y = *(const int *)b;
    return (x > y) - (x < y);
}

static int by_difference(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int least(int a, int b, int c)
{
    int values[3] = {a, b, c};
    qsort(values, 3, sizeof values[0], by_value); // expect: proved precondition
    return values[0];
}

void sort(int *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value); // expect: required precondition
}

void overflowing(void)
{
    int values[2] = {-2000000000, 2000000000};
    qsort(values, 2, sizeof values[0], by_difference); // expect: fails precondition
}

void of_smaller_elements(void)
{
    char values[3] = {3, 1, 2};
    qsort(values, 3, 1, by_value); // expect: fails precondition
}

void too_many(void)
{
    int values[3] = {3, 1, 2};
    qsort(values, 4, sizeof values[0], by_value); // expect: violated precondition
}

int found(int key)
{
    static const int table[4] = {1, 3, 5, 7};
    const int *at = bsearch(&key, table, 4, sizeof table[0], by_value);
    return at ? *at : 0; // expect: proved bounds
}

int taken_as_found(int key)
{
    static const int table[4] = {1, 3, 5, 7};
    return *(const int *)bsearch(&key, table, 4, sizeof table[0], by_value); // expect: fails null
}

int tens(int value)
{
    static const int names[10];
    return value >= 0 ? names[div(value, 10).rem] : 0; // expect: proved bounds
}
