// In a whole program, what nothing calls cannot fail.
static int zero;
extern volatile int port;

static int only_from_spare(void) { return 1 / zero; } // expect: unproved div-zero
static int spare(void) { return only_from_spare(); }

static int used(void) { return 1 / zero; } // expect: violated div-zero

static __interrupt void on_timer(void) { port = 1 / zero; } // expect: violated div-zero
static int __attribute__((used)) from_assembly(void) { return 1 / zero; } // expect: violated div-zero

int main(void) { return used(); }
