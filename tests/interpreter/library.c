#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// run copies(4, 4): returns
// run copies(3, 4): fails precondition at +2
// run copies(4, 5): fails precondition at +1
void copies(int at, int n) { char a[8] = {0}; memcpy(a + at, a, n); }

// run truncates(4): returns 3
// run truncates(3): fails precondition at +1
size_t truncates(int n) { char a[4]; return strlen(strncpy(a, "abc", n)); }

// run appends(2): returns
// run appends(3): fails precondition at +1
void appends(int n) { char a[4] = "a"; strncat(a, "bcd", n); }

// run writes_literal(): fails precondition at +1
void writes_literal(void) { strcpy((char *)"ab", "c"); }

// run compares(1): returns 0
// run compares(2): fails precondition at +1
int compares(int n) { char a[2]; a[0] = 'a'; return memcmp(a, "ab", n); }

// run searches(98): returns 1
// run searches(99): fails precondition at +1
int searches(int c) { char a[2] = {'a', 'b'}; return (int)((char *)memchr(a, c, 100) - a); }

// run frees_twice(): fails lifetime at +1
void frees_twice(void) { char *p = malloc(1); free(p); free(p); }

// run grows(0): returns 7
// run grows(1): fails uninit at +1
int grows(int i) { char *p = malloc(1); *p = 7; p = realloc(p, 2); return p[i]; }

// run too_large(): returns 1
int too_large(void) { return !malloc((size_t)-1) && !calloc((size_t)-1 / 2 + 2, 2); }

// run classifies(-1): returns 0
// run classifies(-2): fails precondition at +1
int classifies(int c) { return isalpha(c); }

// run magnitude(): fails precondition at +1
int magnitude(void) { return abs(INT_MIN); }

// run leading_zeros(): fails precondition at +1
int leading_zeros(void) { volatile unsigned zero = 0; return __builtin_clz(zero); }

// run prints(): returns 46
int prints(void) { fprintf(stderr, "%d", 1); return *localeconv()->decimal_point; }

// run closes_twice(): fails precondition at +1
void closes_twice(void) { FILE *file = fopen("a", "r"); fclose(file); fclose(file); }

// run formats(999): returns
// run formats(1000): fails precondition at +1
void formats(int n) { char a[4]; sprintf(a, "%d", n); }

// run formats_anything(): inconclusive
void formats_anything(void) { char a[4], format[] = "%d"; sprintf(a, format, 1); }

// run parses(): returns an unknown value
int parses(void) { errno = 0; strtol("1", 0, 10); return errno; }

// run quits(): stops
int quits(void) { exit(1); }

// Only the bytes of an array's first element stand for all its rows, and for no more than the array.
struct { int cells[2][2], after; } board;
char names[2][4];
// run clears_cells(16): returns
// run clears_cells(17): fails precondition at +1
void clears_cells(int n) { memset(&board.cells[0][0], 0, n); }

// run fills_row(4): returns
// run fills_row(5): fails precondition at +1
void fills_row(int n) { memcpy(names[0], "abcde", n); }

// run fills_row_with_text(): fails precondition at +1
void fills_row_with_text(void) { strcpy(&names[0][0], "abcde"); }

// run indexes_row(1): returns 0
// run indexes_row(2): fails bounds at +1
int indexes_row(int i) { int *first = &board.cells[0][0]; return first[i]; }
