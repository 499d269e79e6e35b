// One function needs a bound that another of the file breaks. An initialiser's arguments are its callers' duty.
#include <stddef.h>
#include <stdint.h>

struct ring { uint8_t *data; size_t size, at; };
struct reel { uint8_t *data; size_t size, at; };

void ring_init(struct ring *r, uint8_t *data, size_t size)
{
    r->data = data;
    r->size = size;
    r->at = 0;
}

size_t ring_ahead(const struct ring *r)
{
    return r->size - r->at;
}

void ring_skip(struct ring *r, uint8_t count)
{
    if (count > r->size)
        return;
    r->at += count;
    if (r->at >= r->size)
        r->at -= r->size;
}

size_t reel_ahead(const struct reel *r)
{
    return r->size - r->at; // expect: unproved suspect-contract
}

void reel_skip(struct reel *r, uint8_t count)
{
    if (count > r->size)
        return;
    r->at += count;
    if (r->at == r->size)
        r->at -= r->size;
}

static uint8_t gains[4], channel;

void choose_channel(uint8_t wanted)
{
    if (wanted <= 4)
        channel = wanted;
}

uint8_t gain(void)
{
    return gains[channel]; // expect: unproved suspect-contract
}

struct users { unsigned count; };

void leave(struct users *users)
{
    users->count--;
}
