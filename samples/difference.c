// No annotations: surec infers what `difference` needs, and checks each call against it.
#include <stdint.h>

uint32_t difference(const uint32_t arr[], int p, int q)
{
    return arr[p] - arr[q];
}

uint32_t last_lap(void)
{
    uint32_t times[3] = {0, 40, 95};
    return difference(times, 2, 1);
}

uint32_t first_lap(void)
{
    uint32_t times[3] = {0, 40, 95};
    return difference(times, 0, 1); // A bug: the indices are the wrong way round.
}
