// One element or block more than the length is suspect. An index, a last index and a longer output are not.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

int sum_one_too_many(const int *values, int n)
{
    int any = 0;
    for (int i = 0; i <= n; i++)
        any |= values[i]; // expect: unproved suspect-contract
    return any;
}

int sum_to_last(const int *values, int last)
{
    int any = 0;
    for (int i = 0; i <= last; i++)
        any |= values[i];
    return any;
}

void clear_codes(int *codes, int max_code)
{
    for (int code = 0; code <= max_code; code++)
        codes[code] = 0;
}

int element(const int *values, size_t n)
{
    return values[n];
}

void terminate(char *to, size_t toSize, const char *from, size_t length)
{
    if (length > toSize)
        length = toSize;
    memcpy(to, from, length);
    to[length] = 0; // expect: unproved suspect-contract
}

void terminate_within(char *to, size_t size, const char *from, size_t length)
{
    if (length >= size)
        return;
    memcpy(to, from, length);
    to[length] = 0;
}

void copy_one_too_many(uint8_t *to, const uint8_t *from, uint16_t count)
{
    memcpy(to, from, count + 1u); // expect: unproved suspect-contract
}

int fourth_of_three(const uint8_t *header, size_t size)
{
    if (size < 3)
        return -1;
    return header[3]; // expect: unproved suspect-contract
}

int fourth_of_four(const uint8_t *header, size_t size)
{
    if (size < 4)
        return -1;
    return header[3];
}

void widen(uint8_t *to, const uint8_t *from, uint16_t count)
{
    for (size_t i = 0; i < count; i++) {
        to[2 * i] = 0;
        to[2 * i + 1] = from[i];
    }
}

static void invert_block(uint8_t *block)
{
    for (int i = 0; i < 8; i++)
        block[i] ^= 0xff;
}

void invert_blocks(uint8_t *data, uint16_t length)
{
    for (size_t i = 0; i < length; i += 8)
        invert_block(data + i);
}

static void clear_block(uint8_t *block)
{
    for (int i = 0; i < 8; i++)
        block[i] = 0; // expect: unproved suspect-contract
}

void clear_a_block_too_many(uint8_t *data, uint16_t length)
{
    for (size_t i = 0; i <= length; i += 8)
        clear_block(data + i);
}

void stamp(char *text, size_t length)
{
    // surec: allow(suspect-contract) callers leave room for the terminator
    text[length] = 0;
}
