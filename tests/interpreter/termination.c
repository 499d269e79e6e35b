// run byte_counter(255): returns
// run byte_counter(256): fails termination at +1, the loop comes back to the same state
void byte_counter(int end) { for (unsigned char i = 0; i < end; i++) { int scratch[2] = {i}; (void)scratch; } }

static unsigned progress;
// run counts_in_memory(): returns
void counts_in_memory(void) { while (progress < 1000) progress++; }

// run merely_long(): out of steps
void merely_long(void) { for (unsigned long long i = 1; i != 0; i++) {} }

// run main_loop(): out of steps
void main_loop(void) { for (;;) {} }

#define STATUS (*(volatile unsigned *)0x4000)
// run polls(): inconclusive
void polls(void) { while (STATUS == 0) {} }

static volatile int ready;
void interrupt_handler(void) { ready = 1; }
// run waits(): inconclusive
void waits(void) { while (!ready) {} }

// run reads_but_never_waits(): fails termination at +1, the loop comes back to the same state
void reads_but_never_waits(void) { for (unsigned char i = 0; i < 256; i++) (void)STATUS; }

// run rounds_up(0): returns 0
// run rounds_up(9): fails termination at +1, the call comes again with the same state
int rounds_up(int n) { int a[1] = {n}; return n == 0 ? 0 : rounds_up((a[0] + 1) / 2); }

// run recurses_on_memory(): returns
void recurses_on_memory(void) { if (++progress < 100) recurses_on_memory(); }
