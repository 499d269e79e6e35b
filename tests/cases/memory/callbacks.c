// A callback's effects count: those of a static function's known targets, and frees by what is handed out.
#include <stdlib.h>

int total;
void run_later(void (*job)(void *), void *argument);

static int one(void)
{
    return 1;
}

static int call(int (*callback)(void))
{
    return callback();
}

int known_target(void)
{
    total = 5;
    return 10 / call(one) + 10 / total; // expect: proved div-zero
}

static void release(void *block)
{
    free(block);
}

int freed_by_callback(void)
{
    int *block = calloc(1, sizeof *block);
    if (block == NULL)
        return 0;
    run_later(release, block);
    return *block; // expect: fails lifetime
}

struct hooks {
    void (*release)(void *);
};

const struct hooks standard = {free};

static void discard(const struct hooks *hooks, int *block)
{
    hooks->release(block);
}

int used_after_the_hook(const struct hooks *hooks)
{
    int *block = calloc(1, sizeof *block);
    if (block == NULL)
        return 0;
    discard(hooks, block);
    return *block; // expect: fails lifetime
}
