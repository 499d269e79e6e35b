/* gcc's bit builtins, as sums of comparisons and masks, which the solver takes as linear arithmetic. */

/* This constant has the first unsigned type that holds it. */
typedef __typeof__(0xffffffff) __model_uint32;

/* How many bits x needs, up to 8 or 32. */
int __model_width8(unsigned long long x)
{
    return (x >= 1) + (x >= 2) + (x >= 4) + (x >= 8) + (x >= 16) + (x >= 32) + (x >= 64) + (x >= 128);
}

int __model_width32(unsigned long long x)
{
    return __model_width8(x) + __model_width8(x >> 8) + __model_width8(x >> 16) + __model_width8(x >> 24);
}

int __model_width64(unsigned long long x)
{
    return __model_width32(x) + __model_width32(x >> 32);
}

/* The trailing zeros of x, which has a bit set among its low 8, 32 or 64. */
int __model_zeros8(unsigned long long x)
{
    return (x % 2 == 0) + (x % 4 == 0) + (x % 8 == 0) + (x % 16 == 0) + (x % 32 == 0) + (x % 64 == 0) + (x % 128 == 0);
}

int __model_zeros32(unsigned long long x)
{
    if (x % 0x10000 != 0)
        return x % 0x100 != 0 ? __model_zeros8(x) : 8 + __model_zeros8(x >> 8);
    return x % 0x1000000 != 0 ? 16 + __model_zeros8(x >> 16) : 24 + __model_zeros8(x >> 24);
}

int __model_zeros64(unsigned long long x)
{
    return x % 0x100000000 != 0 ? __model_zeros32(x) : 32 + __model_zeros32(x >> 32);
}

/* The bits that are set among the low 8, 32 or 64. */
int __model_ones8(unsigned long long x)
{
    return (int)((x & 1) + (x >> 1 & 1) + (x >> 2 & 1) + (x >> 3 & 1)
                 + (x >> 4 & 1) + (x >> 5 & 1) + (x >> 6 & 1) + (x >> 7 & 1));
}

int __model_ones32(unsigned long long x)
{
    return __model_ones8(x) + __model_ones8(x >> 8) + __model_ones8(x >> 16) + __model_ones8(x >> 24);
}

int __model_ones64(unsigned long long x)
{
    return __model_ones32(x) + __model_ones32(x >> 32);
}

int __builtin_clz(unsigned int x) pre(x != 0) { return 8 * (int)sizeof x - __model_width32(x); }
int __builtin_clzl(unsigned long x) pre(x != 0) { return 8 * (int)sizeof x - __model_width64(x); }
int __builtin_clzll(unsigned long long x) pre(x != 0) { return 8 * (int)sizeof x - __model_width64(x); }

int __builtin_ctz(unsigned int x) pre(x != 0) { return __model_zeros32(x); }
int __builtin_ctzl(unsigned long x) pre(x != 0) { return __model_zeros64(x); }
int __builtin_ctzll(unsigned long long x) pre(x != 0) { return __model_zeros64(x); }

int __builtin_clrsb(int x) { return 8 * (int)sizeof x - 1 - __model_width32(x < 0 ? ~x : x); }
int __builtin_clrsbl(long x) { return 8 * (int)sizeof x - 1 - __model_width64(x < 0 ? ~x : x); }
int __builtin_clrsbll(long long x) { return 8 * (int)sizeof x - 1 - __model_width64(x < 0 ? ~x : x); }

int __builtin_popcount(unsigned int x) { return __model_ones32(x); }
int __builtin_popcountl(unsigned long x) { return __model_ones64(x); }
int __builtin_popcountll(unsigned long long x) { return __model_ones64(x); }

int __builtin_parity(unsigned int x) { return __model_ones32(x) % 2; }
int __builtin_parityl(unsigned long x) { return __model_ones64(x) % 2; }
int __builtin_parityll(unsigned long long x) { return __model_ones64(x) % 2; }

int ffs(int x) { return x == 0 ? 0 : 1 + __model_zeros32((unsigned int)x); }
int ffsl(long x) { return x == 0 ? 0 : 1 + __model_zeros64((unsigned long)x); }
int ffsll(long long x) { return x == 0 ? 0 : 1 + __model_zeros64((unsigned long long)x); }

unsigned short __builtin_bswap16(unsigned short x)
{
    return (unsigned short)(x % 0x100u * 0x100u + x / 0x100u);
}

__model_uint32 __builtin_bswap32(__model_uint32 x)
{
    return x % 0x100 * 0x1000000 + x / 0x100 % 0x100 * 0x10000 + x / 0x10000 % 0x100 * 0x100 + x / 0x1000000;
}

unsigned long long __builtin_bswap64(unsigned long long x)
{
    return __builtin_bswap32((__model_uint32)x) * 0x100000000ull + __builtin_bswap32((__model_uint32)(x >> 32));
}
