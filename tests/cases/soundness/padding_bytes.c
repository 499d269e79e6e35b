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

// The prover does not follow padding into the heap or through a copy, but reading it there is no violation.
void *malloc(unsigned long);
void *memcpy(void *, const void *, unsigned long);

void copy_from_the_heap(void)
{
    struct padded *from = malloc(sizeof *from), to;
    if (from == 0)
        return;
    from->tag = 1;
    from->value = 2;
    copy((unsigned char *)&to, (unsigned char *)from, sizeof to); // expect: unproved precondition
}

void copy_from_the_heap_without_tag(void)
{
    struct padded *from = malloc(sizeof *from), to;
    if (from == 0)
        return;
    from->value = 2;
    copy((unsigned char *)&to, (unsigned char *)from, sizeof to); // expect: violated precondition
}

void copy_of_a_copy(void)
{
    struct padded from;
    unsigned char first[sizeof from], second[sizeof from];
    from.tag = 1;
    from.value = 2;
    memcpy(first, &from, sizeof from);
    copy(second, first, sizeof from); // expect: unproved precondition
}
