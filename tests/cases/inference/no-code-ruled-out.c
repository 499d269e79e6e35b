// Clauses that are harmless alone may not add up to a precondition under which code is never reached.
#include <assert.h>
#include <stdint.h>

struct cache {
    uint32_t block, start, size;
    int (*fetch)(uint32_t block);
};

int load(struct cache *cache, uint32_t block, uint32_t count)
{
    while (count > 0u) {
        if (block != cache->block) {
            int error = cache->fetch(block);
            assert(error <= 0); // expect: fails assertion
            cache->block = block;
        }
        count--;
    }
    return 0;
}
