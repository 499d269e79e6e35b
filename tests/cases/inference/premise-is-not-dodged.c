// A caller does not meet a callee's clause by ruling out the case that it is for.
struct disk {
    unsigned block_size;
};

volatile unsigned char port;

static int read_block(const struct disk *disk, unsigned size, unsigned char *to)
{
    if (size > disk->block_size)
        return -1;
    for (unsigned i = 0; i < size; i++)
        to[i] = port;
    return 0;
}

int read_word(const struct disk *disk)
{
    unsigned char word[4];
    return read_block(disk, 4, word); // expect: required precondition
}

int read_past_word(const struct disk *disk)
{
    unsigned char word[4];
    return read_block(disk, 8, word); // expect: fails precondition
}
