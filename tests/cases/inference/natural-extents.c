// Callers that pass just what a signature suggests meet the inferred precondition, on any input.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LENGTH (*(volatile uint8_t *)0x40000000)

void invert_blocks(uint8_t *data, size_t length)
{
    for (size_t i = 0; i < length; i += 16, data += 16)
        for (int k = 0; k < 16; k++)
            data[k] ^= 0xff;
}

void clear_frame(uint8_t *pixels, int width, int height)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            pixels[y * width + x] = 0;
}

void copy_name(char *to, const char *from, size_t size)
{
    size_t i = 0;
    for (; i + 1 < size && from[i] != 0; i++)
        to[i] = from[i];
    if (size > 0)
        to[i] = 0;
}

static uint8_t memory[4096];

void blocks(void) { invert_blocks(memory, (LENGTH + 1u) * 16u); } // expect: proved precondition
void blocks_past_the_end(void) { invert_blocks(memory + 16, (LENGTH + 1u) * 16u); } // expect: fails precondition
void frame(void) { clear_frame(memory, 128, 32); } // expect: proved precondition
void frame_too_tall(void) { clear_frame(memory, 128, 33); } // expect: fails precondition
void name(void) { copy_name((char *)memory, "on", LENGTH); } // expect: proved precondition
