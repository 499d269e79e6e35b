// A byte-by-byte copy reads padding, which is no fault. It is one if a member was never written.
struct padded {
    char tag;
    int value;
};

int copy_with_padding(void)
{
    struct padded from, to;
    from.tag = 1;
    from.value = 2;
    for (unsigned i = 0; i < sizeof from; i++)
        ((unsigned char *)&to)[i] = ((unsigned char *)&from)[i]; // expect: unproved uninit
    return 0;
}

int copy_without_tag(void)
{
    struct padded from, to;
    from.value = 2;
    for (unsigned i = 0; i < sizeof from; i++)
        ((unsigned char *)&to)[i] = ((unsigned char *)&from)[i]; // expect: violated uninit
    return 0;
}
