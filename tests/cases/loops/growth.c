// Sums are bounded by the number of their terms, and digits by how often a value can be divided.
#include <stddef.h>
#include <stdint.h>

#define SAMPLE (*(volatile int16_t *)0x40000000)
#define NUMBER (*(volatile uint32_t *)0x40000004)

void put(char c);

int32_t total(uint16_t count)
{
    int32_t sum = 0;
    for (uint16_t i = 0; i < count; i++)
        sum += SAMPLE; // expect: proved overflow
    return sum;
}

int32_t total_of_too_many(void)
{
    int32_t sum = 0;
    for (uint32_t i = 0; i < 70000; i++)
        sum += SAMPLE; // expect: fails overflow
    return sum;
}

void print(unsigned base)
{
    char digits[32];
    int count = 0;
    uint32_t value = NUMBER;
    if (base < 2 || base > 10)
        return;
    do
        digits[count++] = (char)('0' + value % base); // expect: proved bounds
    while ((value /= base) != 0);
    while (count > 0)
        put(digits[--count]);
}

void print_with_a_digit_too_few(void)
{
    char digits[9];
    int count = 0;
    uint32_t value = NUMBER;
    do
        digits[count++] = (char)('0' + value % 10); // expect: violated bounds
    while ((value /= 10) != 0);
}

void drain(const char *ring, uint8_t head, uint8_t tail)
{
    for (; tail != head; tail = (tail + 1) % 32) // expect: required termination
        put(ring[tail]);
}

void drain_towards_nowhere(uint8_t tail)
{
    for (; tail != 32; tail = (tail + 1) % 32) // expect: fails termination
        ;
}

unsigned in_batches(const uint8_t *data, size_t length)
{
    unsigned sum = 0;
    for (; length >= 4000; length -= 4000) {
        unsigned left = 2000;
        do {
            sum += data[0] + data[1]; // expect: required bounds
            data += 2;
        } while (--left);
    }
    return sum;
}
