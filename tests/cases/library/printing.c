// The room that sprintf needs follows from its format and its arguments.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

void show(const char *text);

void any_int(int value)
{
    char text[12];
    sprintf(text, "%d", value); // expect: proved precondition
    puts(text);
}

void any_int_without_its_sign(void)
{
    char text[11];
    sprintf(text, "%d", *(volatile int32_t *)0x40000000); // expect: violated precondition
}

void address(const uint8_t *bytes)
{
    char text[9];
    sprintf(text, "%02x:%02X:%02x", bytes[0], bytes[1], bytes[2]); // expect: proved precondition
}

void clock_face(unsigned minutes)
{
    char text[6];
    if (minutes < 24 * 60)
        sprintf(text, "%02u:%02u", minutes / 60, minutes % 60); // expect: proved precondition
}

void greeting(const char *name)
{
    char text[16];
    if (strlen(name) <= 8)
        sprintf(text, "hello, %s", name);
    sprintf(text, "hello, %.8s", name);
}

void long_greeting(void)
{
    char text[16];
    sprintf(text, "hello, %s", "everybody"); // expect: violated precondition
}

void padded(void)
{
    char text[8];
    sprintf(text, "%*d", -7, 1); // expect: proved precondition
    sprintf(text, "%*d", -8, 1); // expect: violated precondition
}

void volts(void)
{
    float level = *(volatile float *)0x40000000;
    char text[8];
    if (level > -99 && level < 99)
        sprintf(text, "%.2fV", level); // expect: proved precondition
    sprintf(text, "%.2fV", level); // expect: fails precondition
}

void appended(uint8_t a, uint8_t b)
{
    char text[8];
    int length = sprintf(text, "%u,", a);
    sprintf(text + length, "%u", b); // expect: proved precondition
}

void onto_itself(void)
{
    char text[16] = "ab";
    sprintf(text, "%s!", text); // expect: violated precondition
}

void trusts_the_count(void)
{
    char text[8];
    int length = snprintf(text, sizeof text, "%ld", *(volatile long *)0x40000000);
    text[length] = 0; // expect: fails bounds
}

void count_fits(uint16_t value)
{
    char text[8];
    int length = snprintf(text, sizeof text, "%u", value);
    text[length] = '\n'; // expect: proved bounds
}
