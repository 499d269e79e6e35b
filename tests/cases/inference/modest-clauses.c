// Each precondition asks for no more than the operation needs.
#include <stdint.h>

static int clamp(double value)
{
    if (value >= 2147483647.0)
        return 2147483647;
    if (value <= -2147483648.0)
        return -2147483647 - 1;
    return (int)value; // expect: required float-cast
}

int clamp_large(void)
{
    return clamp(1e30); // expect: proved precondition
}

int clamp_any(const volatile double *sensor)
{
    return clamp(*sensor); // expect: fails precondition
}

static void set_name(char *to, const char *name)
{
    for (int i = 0; i < 16; i++) {
        to[i] = name[i];
        if (name[i] == 0)
            break;
    }
}

void short_name(void)
{
    char to[16];
    set_name(to, "idle"); // expect: proved precondition
}

void unterminated_name(void)
{
    char to[16], name[2] = {'a', 'b'};
    set_name(to, name); // expect: fails precondition
}

unsigned parity(long bits)
{
    unsigned odd = 0;
    while (bits) { // expect: required termination
        odd ^= bits & 1;
        bits >>= 1;
    }
    return odd;
}

unsigned parity_of_negative(void)
{
    return parity(-1); // expect: fails precondition
}

int is_later(uint32_t a, uint32_t b)
{
    return (int)(unsigned)(a - b) > 0;
}

long long widened(const volatile uint32_t *port)
{
    return (long long)(unsigned)(*port - 1u); // expect: fails unsigned-sub
}
