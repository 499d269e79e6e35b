// Terms that share their parts are small, but their text doubles at each level. Neither may break a run.
int table[4] = {1, 2, 3, 0};
int grid[2][2], level;
unsigned long long wide;

int filtered(int limit, int pick)
{
    for (int round = 3; round >= 0; round--) {
        int kept = 0;
        for (int i = 0; i < 4; i++)
            if (table[i] > limit)
                table[kept++] = table[i];
        if (kept > 0)
            pick = table[kept - 1];
    }
    return (int)(1.5 + (grid[level & 1][1] - pick)); // expect: fails overflow
}

// A clause under a test of floats is read back in each round of the recursion.
void halved(int depth, int key, int *bias)
{
    if ((int)(key * 0.5 + *bias) >= wide && depth > 0) {
        int own = 1;
        halved(depth / 2, key, &own);
    }
}
