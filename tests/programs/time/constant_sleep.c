// Sleeps with the remaining time in read-only memory, which the kernel writes only if it is interrupted.
#include "check.h"

int main(void) {
    static const struct timespec interval = {0, 1000000};
    CHECK(syscall(SYS_nanosleep, &interval, &interval) == 0);
    midpoint();
    CHECK(syscall(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &interval, &interval) == 0);
    show("time", clock_ns(CLOCK_MONOTONIC));
}
