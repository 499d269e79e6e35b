// What scanf and fread store is there only as far as their results say.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

int both(const char *line)
{
    int a, b;
    if (sscanf(line, "%d,%*d,%x", &a, &b) != 2)
        return 0;
    return a ^ b; // expect: proved uninit
}

int only_the_first(const char *line)
{
    int a, b;
    if (sscanf(line, "%d,%d", &a, &b) < 1)
        return 0;
    return a > 0 ? b : 0; // expect: fails uninit
}

size_t word(void)
{
    char text[8];
    return scanf("%7[^],]", text) == 1 ? strlen(text) : 0; // expect: proved precondition
}

void long_word(void)
{
    char text[8];
    scanf("%8s", text); // expect: fails precondition
}

void any_word(FILE *file)
{
    char text[8];
    fscanf(file, "%s", text); // expect: fails precondition
}

void word_of_short_line(const char *line)
{
    char text[8];
    if (strlen(line) < sizeof text)
        sscanf(line, "%s", text);
}

void wrong_size(void)
{
    uint8_t byte;
    sscanf("1", "%hhu", &byte); // expect: proved precondition
    sscanf("1", "%u", &byte); // expect: violated precondition
}

void unknown_format(const char *format)
{
    int value;
    scanf(format, &value); // expect: unproved unsupported
}

uint32_t header(FILE *file)
{
    uint32_t magic;
    return fread(&magic, sizeof magic, 1, file) == 1 ? magic : 0; // expect: proved uninit
}

uint32_t short_header(FILE *file)
{
    uint32_t magic;
    fread(&magic, sizeof magic, 1, file);
    return magic; // expect: fails uninit
}
