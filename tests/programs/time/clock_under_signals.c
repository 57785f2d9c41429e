// Reads the clock in a loop and in the handler that interrupts it.
#include "check.h"

static volatile int ticks;
static volatile int64_t in_handler;

HANDLER(tick) {
    in_handler = clock_ns(CLOCK_MONOTONIC);
    if (++ticks == 3) {
        midpoint();
    }
}

int main(void) {
    long reads = 0;
    handle(SIGALRM, tick, 0);
    alarm_every_ms(1);
    for (; ticks < 6; reads++) {
        int64_t earlier = in_handler;
        CHECK(clock_ns(CLOCK_MONOTONIC) >= earlier);
    }
    alarm_every_ms(0);
    printf("reads %ld last %ld\n", reads, in_handler);
}
