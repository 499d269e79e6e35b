/* A compound literal ends with its statement's block, which needs no braces. */
extern volatile int input;

int from_an_arm(void) {
    int *place = 0;
    if (input)
        place = &(int){1};
    else
        return 0;
    return *place; // expect: violated lifetime
}

int from_a_condition(void) {
    int *place;
    if ((place = &(int){1}) == 0) {
        return 0;
    }
    return *place; // expect: violated lifetime
}

int within_an_arm(void) {
    int *place;
    if (input)
        return *(place = &(int){1}); // expect: proved lifetime
    return 0;
}
