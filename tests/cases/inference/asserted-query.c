// An assertion on a function that only answers a question becomes a precondition that names the call.
#include <assert.h>
#include <stdbool.h>

struct table {
    int keys[64];
};

static bool contains(const struct table *table, int key)
{
    for (int i = 0; i < 64; i++)
        if (table->keys[i] == key)
            return true;
    return false;
}

int use(const struct table *table, int key)
{
    assert(contains(table, key)); // expect: required assertion
    return key;
}

int tested_first(const struct table *table, int key)
{
    return contains(table, key) ? use(table, key) : 0;
}

int changed_after_the_test(struct table *table, int key)
{
    if (!contains(table, key))
        return 0;
    for (int i = 0; i < 64; i++)
        table->keys[i] = ~key;
    return use(table, key); // expect: fails precondition
}
