// Strings that are split or copied in place.
#include <stdio.h>
#include <string.h>

void first_two(char *line)
{
    char *command = strtok(line, " ");
    if (command == NULL)
        return;
    char *argument = strtok(NULL, " ");
    if (argument != NULL)
        puts(argument);
}

void each_word(char *line)
{
    char *rest;
    for (char *word = strtok_r(line, " ", &rest); word != NULL; word = strtok_r(NULL, " ", &rest))
        puts(word);
}

void each_field(char *line)
{
    for (char *field; (field = strsep(&line, ",")) != NULL;)
        puts(field);
}

void each_comma(const char *line)
{
    while ((line = strchr(line, ',')) != NULL)
        puts(++line);
}

void of_a_literal(void)
{
    strtok((char *)"a b", " "); // expect: violated precondition
}

void missing_argument(void)
{
    char line[] = "on";
    strtok(line, " ");
    puts(strtok(NULL, " ")); // expect: violated precondition
}

size_t strlcpy(char *to, const char *from, size_t size);

void truncated(const char *name)
{
    char text[8];
    strlcpy(text, name, sizeof text);
    puts(text); // expect: proved precondition
}
