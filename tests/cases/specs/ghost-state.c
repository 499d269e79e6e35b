// Ghost members, the members that unions hold, and frames that name a type.
#include <ecv.h>
#include <stddef.h>

typedef struct {
    unsigned char level;
    ghost(integer fills;)
} tank;

_Static_assert(sizeof(tank) == 1, "a ghost member takes no space");

void fill(tank *t)
post(t->fills == old(t->fills) + 1) // expect: proved postcondition
{
    t->level = 255;
    ghost(t->fills++;)
}

void fill_twice(tank *t)
post(t->fills == old(t->fills) + 1) // expect: violated postcondition
{
    fill(t);
    fill(t);
}

void copies_its_ghost(void)
{
    tank pair[2] = { 1, 2 };
    fill(&pair[0]);
    assert(pair[1].level == 2); // expect: proved assertion
    pair[1] = pair[0];
    assert(pair[1].fills == 1); // expect: proved assertion
}

typedef union { int number; char letter; } token;

int number_in(const token *t) pre((*t) holds number) { return t->number; }

int reads_tokens(int which)
pre(which in 0..1)
{
    token a = { 1 }, b = { .letter = 'x' }, c = a;
    number_in(&c); // expect: proved precondition
    return number_in(which ? &a : &b); // expect: violated precondition
}

struct node { int mark, weight; };
struct graph { struct node *first, *second; int size; };

void unmark(struct graph *g)
writes(some(struct node).mark)
pre(g->first.lim == 1; g->second.lim == 1)
{
    g->first->mark = 0;
    g->second->mark = 0;
}

void unmark_and_weigh(struct graph *g)
writes(some(struct node).mark)
pre(g->first.lim == 1; g->second.lim == 1)
{
    unmark(g);
    g->first->weight = 1; // expect: violated frame
}
