// Loops with no annotations. `surec infer` shows the invariants and variants that prove them.
#include <stddef.h>
#include <stdint.h>

uint8_t parity(const uint8_t *data, size_t length)
{
    uint8_t sum = 0;
    for (size_t i = 0; i < length; i++)
        sum ^= data[i];
    return sum;
}

size_t count_commas(const char *text)
{
    size_t commas = 0;
    for (size_t i = 0; text[i] != '\0'; i++)
        commas += text[i] == ',';
    return commas;
}

int overshoot(int height, int step)
{
    while (height > 0)
        height -= step;
    return height;
}

unsigned bit_length(uint32_t n)
{
    return n == 0 ? 0 : 1 + bit_length(n / 2);
}
