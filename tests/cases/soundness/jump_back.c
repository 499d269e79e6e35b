/* An object lives as long as its block, even when a jump goes back past its declaration. */
int still_live(void) {
    int *p = 0;
again:
    if (p)
        return *p; // expect: proved lifetime
    int kept = 5;
    p = &kept;
    goto again;
}

int loses_its_value(void) {
    int rounds = 0;
again:;
    int cell[1];
    if (rounds++)
        return cell[0]; // expect: violated uninit
    cell[0] = 1;
    goto again;
}

int ends_with_its_block(void) {
    int *p = 0;
    for (;;) {
    again:
        if (p)
            break;
        int kept = 5;
        p = &kept;
        goto again;
    }
    return *p; // expect: violated lifetime
}
