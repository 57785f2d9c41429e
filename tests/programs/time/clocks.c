// Reads every common clock through the vDSO.
#include "check.h"

int main(void) {
    const clockid_t clocks[] = {CLOCK_REALTIME,         CLOCK_MONOTONIC, CLOCK_MONOTONIC_RAW,
                                CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME,  CLOCK_TAI};
    for (int i = 0; i < 6; i++) {
        struct timespec resolution = {-1, -1};
        CHECK(clock_getres(clocks[i], &resolution) == 0 && resolution.tv_sec == 0);
        show("time", clock_ns(clocks[i]));
        if (i == 2) {
            midpoint();
        }
    }
    CHECK_FAILS(clock_gettime(1000, &(struct timespec){0}), EINVAL);
}
