// A queue in a circular array, specified by the sequence of items that it holds.
#include <ecv.h>
#include <stdbool.h>

#define RING_SLOTS 24u

typedef struct {
    int slots[RING_SLOTS];
    unsigned oldest, used;
    invariant(oldest < RING_SLOTS; used <= RING_SLOTS)
} ring;

ghost(
    _ecv_seq<int> items(const ring *r)
    returns(for k in 0..(r->used - 1) yield r->slots[(r->oldest + k) % RING_SLOTS]);
)

void ring_clear(ring *r)
writes(*r)
post(items(r).count == 0)
{
    r->oldest = 0;
    r->used = 0;
}

bool ring_put(ring *r, int item)
writes(r->slots; r->used)
returns(old r->used < RING_SLOTS)
post(result => items(r) == (old items(r)).append(item))
post(!result => items(r) == old items(r))
{
    if (r->used == RING_SLOTS) {
        return false;
    }
    r->slots[(r->oldest + r->used) % RING_SLOTS] = item;
    r->used++;
    return true;
}

int ring_take(ring *r)
writes(r->oldest; r->used)
pre(items(r).count > 0)
returns((old items(r)).head())
post(items(r) == (old items(r)).tail())
{
    int item = r->slots[r->oldest];
    r->oldest = (r->oldest + 1) % RING_SLOTS;
    r->used--;
    return item;
}
