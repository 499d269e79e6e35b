#include "adc.h"

struct adc_registers {
    volatile uint32_t start;
    volatile uint32_t busy;
    volatile uint32_t data[ADC_CHANNELS];
};

#define ADC ((struct adc_registers *)0x40012000u)

uint16_t adc_read(unsigned channel)
{
    ADC->start = 1u << channel;
    while (ADC->busy != 0u) {
    }
    return (uint16_t)(ADC->data[channel] & 0xFFFu);
}
