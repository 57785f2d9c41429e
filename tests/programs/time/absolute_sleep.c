// Sleeps until a deadline, and never wakes before it.
#include "check.h"

int main(void) {
    for (int i = 0; i < 3; i++) {
        int64_t deadline = clock_ns(CLOCK_MONOTONIC) + 2000000;
        struct timespec until = {deadline / 1000000000, deadline % 1000000000};
        CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == 0);
        int64_t late = clock_ns(CLOCK_MONOTONIC) - deadline;
        CHECK(late >= 0);
        show("late", late);
        if (i == 1) {
            midpoint();
        }
    }
}
