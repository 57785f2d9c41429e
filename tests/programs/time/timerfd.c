// Counts the expirations of a timer descriptor.
#include "check.h"

#include <sys/timerfd.h>

int main(void) {
    int fd = timerfd_create(CLOCK_MONOTONIC, 0);
    struct itimerspec setting = {{0, 1000000}, {0, 1000000}}, old;
    uint64_t expirations;
    CHECK(timerfd_settime(fd, 0, &setting, &old) == 0 && old.it_interval.tv_nsec == 0);
    midpoint();
    CHECK(read(fd, &expirations, 8) == 8 && expirations > 0);
    CHECK(timerfd_gettime(fd, &old) == 0 && old.it_interval.tv_nsec == 1000000);
    printf("%lu next %ld\n", expirations, old.it_value.tv_nsec);
}
