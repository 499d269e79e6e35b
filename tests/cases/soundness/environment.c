/* One run in the interpreter proves nothing where the environment has a part in it. */
#include <surec.h>

void fill(int *place);
void start_transfer(volatile int *place);
void keep(int *place);
void subscribe(void (*handler)(void));
void poll(void);

int may_stay_unset(void) {
    int value;
    fill(&value);
    return value; // expect: unproved uninit
}

int written_behind_its_back(void) {
    volatile int divisor = 1;
    start_transfer(&divisor);
    divisor = 1;
    return 10 / divisor; // expect: unproved div-zero
}

int written_through_a_kept_pointer(void) {
    int divisor = 0;
    keep(&divisor);
    divisor = 0;
    poll();
    return 10 / divisor; // expect: unproved div-zero
}

static int ready;

static void on_event(void) {
    ready = 1;
}

int written_by_a_kept_callback(void) {
    subscribe(on_event);
    ready = 0;
    poll();
    return 10 / ready; // expect: unproved div-zero
}
