// A summary may not know that a result is initialised. That doubt must not rule out the runs in which it is.
#include <surec.h>

struct pair { int first, second; };

struct pair adjusted(int mode, struct pair given, const int *value)
{
    if (mode == 2)
        given.second = *value;
    return given;
}

int second_of(int mode) _ecv_pre(1)
{
    struct pair zero = {0, 0}, result = adjusted(mode, zero, &mode);
    int second = result.second;
    _ecv_assert(mode == 2); // expect: fails assertion
    _ecv_assert(second == 0 || mode == 2); // expect: proved assertion
    return second;
}
