// Copies as much of a string as fits, and always ends the copy.
#include <ecv.h>
#include <stddef.h>

size_t string_copy(char * array to, size_t size, const char * array from)
writes(to[0..(size - 1)])
pre(size in 1..to.lim; isNullTerminated(from); disjoint(to.all, from.all))
post(result < size; to[result] == '\0')
post(forall k in 0..(result - 1) :- to[k] == old from[k] && to[k] != '\0')
post(result == size - 1 || from[result] == '\0')
{
    size_t length = 0;
    while (length + 1 < size && from[length] != '\0') {
        to[length] = from[length];
        ++length;
    }
    to[length] = '\0';
    return length;
}
