// A set of non-zero keys, by open addressing with linear probing.
#include <ecv.h>
#include <stdbool.h>

#define TABLE_SLOTS 64u
#define VACANT 0u

ghost(
    // How many probes lead from the key's home to the slot.
    integer distance(integer key, integer slot)
    returns(slot >= key % TABLE_SLOTS ? slot - key % TABLE_SLOTS : slot + TABLE_SLOTS - key % TABLE_SLOTS);
)

// No vacant slot lies between a key and its home.
typedef struct {
    unsigned keys[TABLE_SLOTS];
    invariant(forall s in keys.indices; t in keys.indices :-
        keys[s] != VACANT && distance(keys[s], t) < distance(keys[s], s) => keys[t] != VACANT)
} table;

// The first slot on the key's path that has it or is vacant; TABLE_SLOTS if there is none.
static unsigned probe(const table *t, unsigned key)
writes()
pre(key != VACANT)
post(result <= TABLE_SLOTS)
post(result < TABLE_SLOTS => t->keys[result] == key || t->keys[result] == VACANT)
post(forall s in t->keys.indices :-
    result == TABLE_SLOTS || distance(key, s) < distance(key, result) => t->keys[s] != key && t->keys[s] != VACANT)
{
    unsigned slot = key % TABLE_SLOTS;
    for (unsigned tried = 0; tried < TABLE_SLOTS; ++tried)
    keep(slot < TABLE_SLOTS; tried < TABLE_SLOTS => distance(key, slot) == tried)
    keep(forall s in t->keys.indices :- distance(key, s) < tried => t->keys[s] != key && t->keys[s] != VACANT)
    {
        if (t->keys[slot] == key || t->keys[slot] == VACANT) {
            return slot;
        }
        slot = slot + 1 < TABLE_SLOTS ? slot + 1 : 0;
    }
    return TABLE_SLOTS;
}

bool table_contains(const table *t, unsigned key)
writes()
pre(key != VACANT)
returns(key in t->keys)
{
    unsigned slot = probe(t, key);
    return slot < TABLE_SLOTS && t->keys[slot] == key;
}

// Fails only if the table is full.
bool table_insert(table *t, unsigned key)
writes(t->keys)
pre(key != VACANT)
returns(key in t->keys)
post(!result => !(VACANT in t->keys))
post(forall s in t->keys.indices :- t->keys[s] == old t->keys[s] || old t->keys[s] == VACANT && t->keys[s] == key)
{
    unsigned slot = probe(t, key);
    if (slot == TABLE_SLOTS) {
        return false;
    }
    t->keys[slot] = key;
    return true;
}
