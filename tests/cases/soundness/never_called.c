// In a whole program, what nothing calls cannot fail.
static int zero;

static int only_from_spare(void) { return 1 / zero; } // expect: unproved div-zero
static int spare(void) { return only_from_spare(); }

static int used(void) { return 1 / zero; } // expect: violated div-zero

int main(void) { return used(); }
