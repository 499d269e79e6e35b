/* <math.h>. A domain or range error is defined behaviour, so nothing here has a precondition on a number. */

double fabs(double x)
{
    return x < 0 ? -x : x + 0.0;
}

double fmin(double x, double y)
{
    return y < x || x != x ? y : x;
}

double fmax(double x, double y)
{
    return y > x || x != x ? y : x;
}

/* From 2^52 every value is whole. A zero result has the argument's sign. */
double trunc(double x)
{
    if (x > -1 && x < 1)
        return x * 0.0;
    return x > -4503599627370496.0 && x < 4503599627370496.0 ? (double)(long long)x : x;
}

double floor(double x)
{
    double whole = trunc(x);
    return whole > x ? whole - 1 : whole;
}

double ceil(double x)
{
    double whole = trunc(x);
    return whole < x ? whole + 1 : whole;
}

double round(double x)
{
    double whole = trunc(x);
    return x - whole >= 0.5 ? whole + 1 : x - whole <= -0.5 ? whole - 1 : whole;
}

float fabsf(float x) { return (float)fabs(x); }
float truncf(float x) { return (float)trunc(x); }
float floorf(float x) { return (float)floor(x); }
float ceilf(float x) { return (float)ceil(x); }
float roundf(float x) { return (float)round(x); }
float fminf(float x, float y) { return (float)fmin(x, y); }
float fmaxf(float x, float y) { return (float)fmax(x, y); }

/* Each bound is written so that it also holds of NaN. */
double sin(double x) writes() post(!(result < -1); !(result > 1));
float sinf(float x) writes() post(!(result < -1); !(result > 1));
long double sinl(long double x) writes() post(!(result < -1); !(result > 1));
double cos(double x) writes() post(!(result < -1); !(result > 1));
float cosf(float x) writes() post(!(result < -1); !(result > 1));
long double cosl(long double x) writes() post(!(result < -1); !(result > 1));
double tanh(double x) writes() post(!(result < -1); !(result > 1));
float tanhf(float x) writes() post(!(result < -1); !(result > 1));
long double tanhl(long double x) writes() post(!(result < -1); !(result > 1));
double erf(double x) writes() post(!(result < -1); !(result > 1));
float erff(float x) writes() post(!(result < -1); !(result > 1));
long double erfl(long double x) writes() post(!(result < -1); !(result > 1));
double asin(double x) writes() post(!(result < -2); !(result > 2));
float asinf(float x) writes() post(!(result < -2); !(result > 2));
long double asinl(long double x) writes() post(!(result < -2); !(result > 2));
double atan(double x) writes() post(!(result < -2); !(result > 2));
float atanf(float x) writes() post(!(result < -2); !(result > 2));
long double atanl(long double x) writes() post(!(result < -2); !(result > 2));
double acos(double x) writes() post(!(result < 0); !(result > 4));
float acosf(float x) writes() post(!(result < 0); !(result > 4));
long double acosl(long double x) writes() post(!(result < 0); !(result > 4));
double sqrt(double x) writes() post(!(result < 0); x >= 0 => result >= 0);
float sqrtf(float x) writes() post(!(result < 0); x >= 0 => result >= 0);
long double sqrtl(long double x) writes() post(!(result < 0); x >= 0 => result >= 0);
double exp(double x) writes() post(!(result < 0));
float expf(float x) writes() post(!(result < 0));
long double expl(long double x) writes() post(!(result < 0));
double exp2(double x) writes() post(!(result < 0));
float exp2f(float x) writes() post(!(result < 0));
long double exp2l(long double x) writes() post(!(result < 0));
double cosh(double x) writes() post(!(result < 0));
float coshf(float x) writes() post(!(result < 0));
long double coshl(long double x) writes() post(!(result < 0));
double erfc(double x) writes() post(!(result < 0));
float erfcf(float x) writes() post(!(result < 0));
long double erfcl(long double x) writes() post(!(result < 0));
double atan2(double x, double y) writes() post(!(result < -4); !(result > 4));
float atan2f(float x, float y) writes() post(!(result < -4); !(result > 4));
long double atan2l(long double x, long double y) writes() post(!(result < -4); !(result > 4));
double hypot(double x, double y) writes() post(!(result < 0));
float hypotf(float x, float y) writes() post(!(result < 0));
long double hypotl(long double x, long double y) writes() post(!(result < 0));
double fdim(double x, double y) writes() post(!(result < 0));
float fdimf(float x, float y) writes() post(!(result < 0));
long double fdiml(long double x, long double y) writes() post(!(result < 0));

double tan(double x) writes();
float tanf(float x) writes();
long double tanl(long double x) writes();
double sinh(double x) writes();
float sinhf(float x) writes();
long double sinhl(long double x) writes();
double asinh(double x) writes();
float asinhf(float x) writes();
long double asinhl(long double x) writes();
double acosh(double x) writes();
float acoshf(float x) writes();
long double acoshl(long double x) writes();
double atanh(double x) writes();
float atanhf(float x) writes();
long double atanhl(long double x) writes();
double expm1(double x) writes();
float expm1f(float x) writes();
long double expm1l(long double x) writes();
double log(double x) writes();
float logf(float x) writes();
long double logl(long double x) writes();
double log10(double x) writes();
float log10f(float x) writes();
long double log10l(long double x) writes();
double log1p(double x) writes();
float log1pf(float x) writes();
long double log1pl(long double x) writes();
double log2(double x) writes();
float log2f(float x) writes();
long double log2l(long double x) writes();
double logb(double x) writes();
float logbf(float x) writes();
long double logbl(long double x) writes();
double cbrt(double x) writes();
float cbrtf(float x) writes();
long double cbrtl(long double x) writes();
double tgamma(double x) writes();
float tgammaf(float x) writes();
long double tgammal(long double x) writes();
double rint(double x) writes();
float rintf(float x) writes();
long double rintl(long double x) writes();
double nearbyint(double x) writes();
float nearbyintf(float x) writes();
long double nearbyintl(long double x) writes();
long double fabsl(long double x) writes();
long double truncl(long double x) writes();
long double floorl(long double x) writes();
long double ceill(long double x) writes();
long double roundl(long double x) writes();
long double fminl(long double x, long double y) writes();
long double fmaxl(long double x, long double y) writes();
double pow(double x, double y) writes();
float powf(float x, float y) writes();
long double powl(long double x, long double y) writes();
double fmod(double x, double y) writes();
float fmodf(float x, float y) writes();
long double fmodl(long double x, long double y) writes();
double remainder(double x, double y) writes();
float remainderf(float x, float y) writes();
long double remainderl(long double x, long double y) writes();
double copysign(double x, double y) writes();
float copysignf(float x, float y) writes();
long double copysignl(long double x, long double y) writes();
double nextafter(double x, double y) writes();
float nextafterf(float x, float y) writes();
long double nextafterl(long double x, long double y) writes();
double ldexp(double x, int exponent) writes();
float ldexpf(float x, int exponent) writes();
long double ldexpl(long double x, int exponent) writes();
double scalbn(double x, int exponent) writes();
float scalbnf(float x, int exponent) writes();
long double scalbnl(long double x, int exponent) writes();
double fma(double x, double y, double z) writes();
float fmaf(float x, float y, float z) writes();
long double fmal(long double x, long double y, long double z) writes();
double lgamma(double x) writes();
float lgammaf(float x) writes();
long double lgammal(long double x) writes();
double nexttoward(double x, long double y) writes();
float nexttowardf(float x, long double y) writes();
long double nexttowardl(long double x, long double y) writes();
double scalbln(double x, long exponent) writes();
float scalblnf(float x, long exponent) writes();
long double scalblnl(long double x, long exponent) writes();
double nan(const char * array tag) writes() pre(tag != 0; __surec_live(tag); isNullTerminated(tag));
float nanf(const char * array tag) writes() pre(tag != 0; __surec_live(tag); isNullTerminated(tag));
long double nanl(const char * array tag) writes() pre(tag != 0; __surec_live(tag); isNullTerminated(tag));
long lround(double x) writes();
long lroundf(float x) writes();
long lroundl(long double x) writes();
long lrint(double x) writes();
long lrintf(float x) writes();
long lrintl(long double x) writes();
long long llround(double x) writes();
long long llroundf(float x) writes();
long long llroundl(long double x) writes();
long long llrint(double x) writes();
long long llrintf(float x) writes();
long long llrintl(long double x) writes();
int ilogb(double x) writes();
int ilogbf(float x) writes();
int ilogbl(long double x) writes();

double frexp(double x, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

float frexpf(float x, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    float fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

double modf(double x, double * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

float modff(float x, float * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    float fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

long double frexpl(long double x, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    long double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

long double modfl(long double x, long double * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    long double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

double remquo(double x, double y, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

float remquof(float x, float y, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    float fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}

long double remquol(long double x, long double y, int * array part)
pre(part != 0; __surec_live(part); __surec_writable(part); part.lim >= 1)
{
    long double fraction;
    __surec_unknown(*part);
    __surec_unknown(fraction);
    return fraction;
}
