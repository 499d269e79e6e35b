// What a callee needs apart beyond its arguments, a wrapper asks of its own callers.
// flags: --disable termination
struct file {
    struct file *next;
    unsigned char *cache;
};

struct volume {
    struct file *files;
    unsigned char *scale;
};

static unsigned drop_caches(struct volume *volume)
{
    *volume->scale = 4;
    for (struct file *file = volume->files; file; file = file->next)
        if (file->cache)
            *file->cache = 0;
    return 100u / *volume->scale;
}

unsigned wrapper(struct volume *volume)
{
    return drop_caches(volume);
}

int main(void)
{
    unsigned char shared = 1;
    struct file file = {0, &shared};
    struct volume volume = {&file, &shared};
    return (int)wrapper(&volume); // expect: violated precondition
}
