// A summary may not know that a result is initialised. That doubt must not rule out the runs in which it is.
#include <string.h>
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
    int second = result.second; // expect: proved uninit
    _ecv_assert(mode == 2); // expect: fails assertion
    _ecv_assert(second == 0 || mode == 2); // expect: proved assertion
    return second;
}

struct label { char text[4]; int width; };

struct label widened(int mode, struct label given)
{
    if (mode == 2)
        given = (struct label){"ab", 2};
    return given;
}

int compared(int mode) _ecv_pre(1)
{
    struct label plain = {"a", 1}, result = widened(mode, plain);
    int order = memcmp(result.text, plain.text, 2) + (int)(strlen(result.text) & 1);
    _ecv_assert(mode == 2); // expect: fails assertion
    return order;
}

// Each byte is written by itself, at a place that is not a constant.
int in_parts(int mode, unsigned at) _ecv_pre(at < 2)
{
    short words[2];
    unsigned char *bytes = (unsigned char *)words;
    if (mode == 2)
        words[0] = words[1] = 0;
    else {
        bytes[at] = bytes[1 - at] = 1;
    }
    int first = words[0]; // expect: unproved uninit
    _ecv_assert(mode == 2); // expect: fails assertion
    return first;
}

int unset(int mode) _ecv_pre(1)
{
    struct pair half, result;
    half.first = 0;
    result = adjusted(mode, half, &mode);
    return result.second; // expect: violated uninit
}
