// A static function that nothing calls is not violated by a state of the file that no run gives it.
static int value;
static int *chosen = &value;
int misses;

void choose(int *pointer)
{
    chosen = pointer;
}

static int never_called(void)
{
    if (chosen == 0)
        misses = 1;
    return *chosen; // expect: unproved null
}

int called_from_outside(void)
{
    if (chosen == 0)
        misses = 1;
    return *chosen; // expect: violated null
}
