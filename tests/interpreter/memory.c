#include <stdlib.h>
#include <string.h>

// run member_array(1): returns 0
// run member_array(2): fails bounds at +1
int member_array(int i) { struct { char a[2], b[2]; } s = {0}; char *p = s.a; return p[i]; }

// run bytewise_copy(1): returns 6
// run bytewise_copy(2): fails bounds at +6
int bytewise_copy(int i)
{
    int a[2] = {5, 6}, *from = a, *to;
    for (unsigned k = 0; k < sizeof to; k++)
        ((char *)&to)[k] = (char)((unsigned char *)&from)[k];
    return to[i];
}

// run neighbouring_field(1): returns -2
// run neighbouring_field(0): fails uninit at +1
int neighbouring_field(int first) { struct { int a : 3, b : 3; } s; s.a = -2; return first ? s.a : s.b; }

// run copied_gap(): fails uninit at +1
int copied_gap(void) { struct { int a, b; } s, t; s.a = 1; t = s; return t.a + t.b; }

// run previous_iteration(): fails lifetime at +1
int previous_iteration(void) { int *p = 0; for (int i = 0;; i++) { int x = i; if (p) return *p; p = &x; } }

// run reused_block(): fails lifetime at +1
int reused_block(void) { int *p = malloc(4); free(p); int *q = calloc(1, 4); return *q + *p; }

// run huge_block(): returns 3
int huge_block(void) { size_t n = (size_t)-1 / 4; char *p = calloc(n, 1); p[n / 2] = 3; return p[n / 2] + p[n - 1]; }

// run overlapping_move(): returns 1
int overlapping_move(void)
{
    unsigned char a[200];
    for (int i = 0; i < 200; i++)
        a[i] = (unsigned char)i;
    memmove(a + 1, a, 199);
    memmove(a, a + 2, 198);
    return a[0] == 1 && a[64] == 65 && a[197] == 198;
}

// run deep(50000): returns 50000
int deep(int n) { return n == 0 ? 0 : 1 + deep(n - 1); }

extern char linker_symbol[];
// run unknown_extent(): inconclusive
int unknown_extent(void) { return linker_symbol[4]; }

// run address_bits(): inconclusive
int address_bits(void) { int x; if ((size_t)&x & 64) return 1; return 0; }

int shared = 1;
static int hidden = 2;
void outside(int *written, const int *read, void (*callback)(void));
static void bump(void) { hidden = 3; }

// run after_outside(0): returns an unknown value
// run after_outside(1): returns an unknown value
// run after_outside(2): returns 7
int after_outside(int which)
{
    int written = 4, read = 5;
    outside(&written, &read, 0);
    return which == 0 ? written : which == 1 ? shared : read + hidden;
}

// run after_callback(): returns an unknown value
int after_callback(void) { outside(0, 0, bump); return hidden; }
