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
        ((unsigned char *)&to)[i] = ((unsigned char *)&from)[i]; // expect: proved uninit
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

static void copy(unsigned char *to, const unsigned char *from, unsigned long count)
{
    for (unsigned long i = 0; i < count; i++)
        to[i] = from[i];
}

void copy_array_in_a_callee(void)
{
    struct padded from[2], to[2];
    from[0].tag = from[1].tag = 1;
    from[0].value = from[1].value = 2;
    copy((unsigned char *)to, (unsigned char *)from, sizeof from); // expect: proved precondition
}

void copy_array_without_a_value(void)
{
    struct padded from[2], to[2];
    from[0].tag = from[1].tag = 1;
    from[0].value = 2;
    copy((unsigned char *)to, (unsigned char *)from, sizeof from); // expect: fails precondition
}
