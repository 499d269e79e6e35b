/* A precondition about each pointer in an array is read by callers as one about pointers. */
int count(int **all, int n) {
    int found = 0;
    for (int i = 0; i < n; i++)
        found = 1 / (all[i] != 0); // expect: required div-zero
    return found;
}

int one_is_null(void) {
    int x = 0, *all[2] = {&x, 0};
    return count(all, 2); // expect: violated precondition
}
