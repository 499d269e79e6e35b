/* Constructors run before `main`, by priority. */
static int spoilt = 1, prepared;

__attribute__((constructor(102))) static void second(void) {
    prepared *= 2;
    spoilt = 0;
}

__attribute__((constructor(101))) static void first(void) {
    prepared = 1;
}

int main(void) {
    int share = 10 / prepared; // expect: proved div-zero
    return share / spoilt; // expect: violated div-zero
}
