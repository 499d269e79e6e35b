// A loop that ends only for a positive step asks for one; its twin is given zero.
int overshoot(int height, int step)
{
    while (height > 0) // expect: required termination
        height -= step;
    return height;
}

int by_threes_ok(void)
{
    return overshoot(10, 3); // expect: proved precondition
}

int standing_still_bad(void)
{
    return overshoot(10, 0); // expect: fails precondition
}
