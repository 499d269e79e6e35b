// A struct under `old` is read as it was, wherever its value is taken.
#include <ecv.h>
#include <stddef.h>

typedef struct { int x, y; } point;

ghost(
    bool inside(point p) returns(p.x in 0..9 && p.y in 0..9);
    bool before(point a, point b) returns(a.x < b.x);
    point leftmost(point a, point b) returns(a.x <= b.x ? a : b);
    double twice(double x) returns(x + x);
)

static int across(point p) { return p.x; }

void recentre(point *p)
post(inside(*p)) // expect: proved postcondition
post(inside(old *p)) // expect: violated postcondition
{
    p->x = p->y = 5;
}

void step(point *p)
pre(p->x < 100)
post(before(old *p, *p)) // expect: proved postcondition
post(across(old *p) + 1 == p->x) // expect: proved postcondition
post((let was = old *p; was.x == p->x)) // expect: violated postcondition
{
    p->x++;
}

int spoils_its_copy(point p)
post(inside(p)) // expect: violated postcondition
{
    p.x = p.y = 0;
    return 0;
}

point first(point a, point b)
returns(leftmost(a, b)) // expect: proved postcondition
{
    return a.x <= b.x ? a : b;
}

void exchange(point * array all)
pre(all.indices == 0..1)
post(all.all == (old all.all).rev()) // expect: proved postcondition
post(all.all == old all.all) // expect: violated postcondition
{
    point kept = all[0];
    all[0] = all[1];
    all[1] = kept;
}

double doubled(double x)
pre(x >= 0.0 && x <= 1.0)
returns(twice(x)) // expect: proved postcondition
{
    return x + x;
}

typedef struct { int digits[4]; } code;

ghost(bool starts_with_zero(const int * array digits) returns(digits[0] == 0);)

void blank(code *c)
post(starts_with_zero(old c->digits)) // expect: unproved unsupported
post(old starts_with_zero(c->digits)) // expect: violated postcondition
{
    c->digits[0] = 0;
}
