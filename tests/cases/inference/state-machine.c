// What one state needs of the settings is asked only in that state, and kept by the steps that lead there.
struct machine {
    unsigned char state, width;
};

static unsigned run(struct machine *machine, unsigned steps)
{
    unsigned any = 0;
    while (steps-- > 0) {
        if (machine->state == 1) {
            any |= 100u / machine->width; // expect: required div-zero
            machine->state = 0;
        } else if (machine->width > 0) {
            machine->state = 1;
        }
    }
    return any;
}

unsigned from_the_start(unsigned char width, unsigned steps)
{
    struct machine machine = {0, width};
    return run(&machine, steps); // expect: proved precondition
}

unsigned from_the_middle(unsigned steps)
{
    struct machine machine = {1, 0};
    return run(&machine, steps); // expect: fails precondition
}
