// What lies behind a cursor that moves only in some iterations is initialised, and is what was stored.
#include <assert.h>
#include <stddef.h>

int last_even(const int *values, size_t count)
{
    int kept[16], mixed = 0;
    size_t used = 0;
    for (size_t i = 0; i < count && used < 16; i++)
        if (values[i] % 2 == 0)
            kept[used++] = values[i];
    while (used > 0)
        mixed ^= kept[--used]; // expect: proved uninit
    return mixed;
}

int with_gaps(const int *values, size_t count)
{
    int kept[16], mixed = 0;
    size_t used = 0;
    for (size_t i = 0; i < count && used < 16; i++, used++)
        if (values[i] % 2 == 0)
            kept[used] = values[i];
    while (used > 0)
        mixed ^= kept[--used]; // expect: fails uninit
    return mixed;
}

int balanced(const char *text, size_t length)
{
    char open[32];
    int depth = 0;
    for (size_t i = 0; i < length; i++) {
        if ((text[i] == '(' || text[i] == '[') && depth < 32) {
            open[depth++] = text[i];
        } else if (depth > 0) {
            depth--;
            assert(open[depth] == '(' || open[depth] == '[');
        }
    }
    return depth == 0;
}

char key_stream(void);

int refilled(unsigned length)
{
    char block[4];
    int used = 4, mixed = 0;
    for (unsigned i = 0; i < length; i++, used++) {
        if (used == 4) {
            __builtin_memset(block, key_stream(), sizeof block);
            used = 0;
        }
        mixed ^= block[used]; // expect: proved uninit
    }
    return mixed;
}
