// What callers ensure of every element still holds after stores that only move elements about.
#include <stddef.h>
#include <stdint.h>

int weight[100];

void sort_by_weight(uint16_t *order, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (weight[order[i]] < weight[order[i - 1]]) { // expect: required bounds
            uint16_t lighter = order[i];
            order[i] = order[i - 1];
            order[i - 1] = lighter;
        }
}

void spoil(uint16_t *order, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (weight[order[i - 1]] > 0) // expect: fails bounds
            order[i] = *(volatile uint16_t *)0x40000000;
}
