// What a loop needs of a context's fields is asked on entry, once each iteration is shown to keep it.
struct cache {
    unsigned char *bytes;
    unsigned used, capacity;
};

volatile unsigned wanted;

static unsigned drain(struct cache *cache, unsigned rounds)
{
    unsigned any = 0;
    while (rounds-- > 0) {
        if (cache->used > 0)
            any |= cache->bytes[cache->used - 1]; // expect: required bounds
        unsigned next = wanted;
        cache->used = next < cache->capacity ? next : cache->capacity;
    }
    return any;
}

static unsigned drain_unclamped(struct cache *cache, unsigned rounds)
{
    unsigned any = 0;
    while (rounds-- > 0) {
        if (cache->used > 0)
            any |= cache->bytes[cache->used - 1]; // expect: fails bounds
        cache->used = wanted;
    }
    return any;
}

unsigned enough_room(unsigned rounds)
{
    unsigned char bytes[8] = {0};
    struct cache cache = {bytes, 8, 8};
    return drain(&cache, rounds); // expect: proved precondition
}

unsigned too_large_a_capacity(unsigned rounds)
{
    unsigned char bytes[8] = {0};
    struct cache cache = {bytes, 0, 9};
    return drain(&cache, rounds); // expect: fails precondition
}

unsigned unclamped(struct cache *cache, unsigned rounds)
{
    return drain_unclamped(cache, rounds);
}
