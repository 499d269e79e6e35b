#include <string.h>

static const char words[8][4] = {"", "a", "A", "ab", "aB", "ba", "aab", "a\0b"};

int all_pairs(void)
{
    int pairs = 0;
    for (; pairs < 64; pairs++) {
        const char *a = words[pairs / 8], *b = words[pairs % 8];
        strcmp(a, b), strcasecmp(a, b), strspn(a, b), strcspn(a, b), strstr(a, b);
        strchr(a, *b), strrchr(a, *b);
        for (size_t n = 0; n <= 4; n++)
            strncmp(a, b, n), strncasecmp(a, b, n), memcmp(a, b, n), memchr(a, *b, n);
    }
    return pairs;
}
