static int parts = 1;

__attribute__((destructor)) static void finish(void) {
    parts = 10 / parts;
}

int main(void) { // expect: unproved unsupported
    parts = 0;
    return 0;
}
