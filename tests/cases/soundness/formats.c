/* The arguments of the printf family must be what a literal format takes. */
#include <stdio.h>
#include <stdlib.h>

void fine(int n, size_t size, float ratio) {
    char word[4] = "abc", raw[2] = {'a', 'b'};
    printf("%d%% %zu %5.2f %c %p\n", n, size, ratio, word[0], (void *)word);
    printf("%s %.2s %-*.*s", word, raw, n, 1, raw); // expect: proved precondition
}

void passes_on(const char *name) {
    fprintf(stderr, "%s", name); // expect: required precondition
}

void unterminated(void) {
    char raw[2] = {'a', 'b'};
    printf("%s", raw); // expect: violated precondition
}

void too_precise(void) {
    char raw[2] = {'a', 'b'};
    printf("%.3s", raw); // expect: violated precondition
}

void freed(void) {
    char *text = calloc(1, 1), line[8];
    if (!text)
        return;
    free(text);
    snprintf(line, sizeof line, "%s", text); // expect: violated precondition
}

void too_few(void) {
    printf("%d %d", 1); // expect: violated precondition
}

void mistyped(void) {
    printf("%s", 1); // expect: violated precondition
    printf("%d", 1.0); // expect: fails precondition
    printf("%lld", 1); // expect: fails precondition
}

void counts(void) {
    int written = 0;
    printf("%n", &written); // expect: unproved unsupported
}
