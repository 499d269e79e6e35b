// Written contracts are proved. Under an ordinary compiler they vanish:
//     cc -c -I"$(surec headers)" contracts.c
#include <stddef.h>
#include <ecv.h>

int largest(const int * array values, size_t count)
pre(count > 0; count <= values.lim)
post(forall k in 0..(count - 1) :- values[k] <= result)
{
    int best = values[0];
    for (size_t i = 1; i < count; ++i)
    keep(i <= count; forall k in 0..(i - 1) :- values[k] <= best)
    decrease(count - i)
    {
        if (values[i] > best) {
            best = values[i];
        }
    }
    return best;
}
