// A static function answers for its own slip only where no call is shown to make up for it.
#include <stddef.h>

struct output { char *data; size_t size, used; };

struct output *next_output(void);

static void put_loosely(struct output *to, char c)
{
    if (to->used <= to->size)
        to->data[to->used] = c; // expect: unproved suspect-contract
}

static void put_with_spare(struct output *to, char c)
{
    if (to->used <= to->size)
        to->data[to->used] = c;
}

void unknown(void)
{
    put_loosely(next_output(), 'a'); // expect: fails precondition
}

void known(size_t used)
{
    char data[9];
    struct output to = {data, 8, used};
    put_with_spare(&to, 'a');
}
