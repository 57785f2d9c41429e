// Sees time never go back, across thousands of reads by vDSO and by call.
#include "check.h"

int main(void) {
    int64_t latest = 0;
    uint64_t mixed = 0;
    for (int i = 0; i < 20000; i++) {
        int64_t now = clock_ns(CLOCK_MONOTONIC);
        if (i % 100 == 0) {
            struct timespec time;
            CHECK(syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &time) == 0);
            now = time.tv_sec * 1000000000L + time.tv_nsec;
        }
        CHECK(now >= latest);
        latest = now;
        mixed = mixed * 31 + now;
        if (i == 10000) {
            midpoint();
        }
    }
    show("mixed", mixed);
}
