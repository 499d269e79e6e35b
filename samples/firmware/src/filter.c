#include "filter.h"

static uint16_t samples[WINDOW];
static unsigned next;

uint16_t filter_add(uint16_t sample)
{
    samples[next % WINDOW] = sample;
    next++;

    uint32_t sum = 0u;
    for (unsigned i = 0u; i < WINDOW; i++) {
        sum += samples[i];
    }
    return (uint16_t)(sum / WINDOW);
}
