// A fan controller. Read channel 4, or change `>=` to `>`, and run `make verify` again.
#include "adc.h"
#include "filter.h"

#define TEMPERATURE_CHANNEL 2u
#define BANDS 4u
#define FAN_DUTY (*(volatile uint32_t *)0x40013000u)

static const uint8_t duty_by_band[BANDS] = {0u, 30u, 60u, 100u};

int main(void)
{
    for (;;) {
        unsigned band = filter_add(adc_read(TEMPERATURE_CHANNEL)) / 1024u;
        if (band >= BANDS) {
            band = BANDS - 1u;
        }
        FAN_DUTY = duty_by_band[band];
    }
}
