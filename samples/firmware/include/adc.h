#ifndef ADC_H
#define ADC_H

#include <stdint.h>

#define ADC_CHANNELS 4u

// Gives a 12-bit reading.
uint16_t adc_read(unsigned channel);

#endif
