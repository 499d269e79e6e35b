// flags: --disable uninit
/* With the check off, an unset variable holds any value, not the one that a run happened to give it. */

int in_a_register(void) {
    int value;
    return 10 / (value ^ 5); // expect: fails div-zero
}
