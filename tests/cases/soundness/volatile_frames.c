/* `writes(volatile)` allows a callee's volatile stores, and no others. */
#include <surec.h>

struct device { volatile unsigned control, data[4]; };
int plain;

void start(struct device *device, unsigned n) {
    static volatile int started;
    started = 1;
    device->control = 1;
    for (unsigned i = 0; i < n; i++)
        device->data[i & 3] = i;
}

void count(void) {
    plain = 1;
}

void allowed(struct device *device, unsigned n) _ecv_writes(volatile) _ecv_pre(device != 0) {
    start(device, n); // expect: proved frame
}

void not_volatile(void) _ecv_writes(volatile) {
    count(); // expect: violated frame
}

void not_listed(struct device *device) _ecv_writes(plain) _ecv_pre(device != 0) {
    start(device, 0); // expect: violated frame
}
