#ifndef FILTER_H
#define FILTER_H

#include <stdint.h>

// Adds a sample, and gives the mean of the last WINDOW samples.
uint16_t filter_add(uint16_t sample);

#endif
