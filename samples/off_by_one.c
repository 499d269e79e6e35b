// A test that admits one value too many. surec finds that value.
#include <stdint.h>

#define CHANNELS 4

extern volatile uint8_t selected_channel;
static const uint16_t gains[CHANNELS] = {1, 2, 4, 8};

uint16_t selected_gain(void)
{
    uint8_t channel = selected_channel;
    if (channel > CHANNELS) {
        return 0;
    }
    return gains[channel];
}
