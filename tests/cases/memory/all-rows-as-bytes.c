// The address of an array's first element stands for all its rows where it is taken as bytes.
#include <string.h>

static int grid[3][4];
static unsigned char screen[2][2][8];
static struct {
    int cells[2][2];
    int after;
} board;

static unsigned last_of(const unsigned char *bytes, size_t count)
{
    return count > 0 ? bytes[count - 1] : 0;
}

static void clear_rows(int rows[][4], size_t count)
{
    memset(&rows[0][0], 0, count * sizeof rows[0]);
}

unsigned whole_arrays(void)
{
    int local[3][4];
    memset(&local[0][0], 0, sizeof local);                // expect: proved precondition
    memcpy(&grid[0][0], &local[0][0], 12 * sizeof(int)); // expect: proved precondition
    memset(grid[0], 0, sizeof(grid));                     // expect: proved precondition
    memset(&board.cells[0][0], 0, sizeof board.cells);    // expect: proved precondition
    clear_rows(grid, 3);                                  // expect: proved precondition
    unsigned byte = ((unsigned char *)&local[0][0])[47];  // expect: proved bounds
    return byte + last_of(&screen[0][0][0], sizeof screen); // expect: proved precondition
}

void past_the_array(void)
{
    memset(&grid[0][0], 0, sizeof grid + 1); // expect: violated precondition
}

void past_the_rows_given(void)
{
    clear_rows(grid, 4); // expect: violated precondition
}

void rows_that_are_pointers(void)
{
    int one[2], other[2];
    int *rows[2] = {one, other};
    memset(&rows[0][0], 0, sizeof rows); // expect: violated precondition
}
