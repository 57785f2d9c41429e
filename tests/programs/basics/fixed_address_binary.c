// Runs as a dynamically linked binary at a fixed low address.
// flags: -no-pie
#include "check.h"

int main(void) {
    CHECK((uintptr_t)main < UINT32_MAX);
    show("time", clock_ns(CLOCK_REALTIME));
    midpoint();
    show("heap", (long)sbrk(0));
}
