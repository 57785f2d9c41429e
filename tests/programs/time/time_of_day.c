// Reads the date through gettimeofday and time, in the vDSO and as calls.
#include "check.h"

int main(void) {
    struct timeval now;
    struct timezone zone = {-1, -1};
    time_t stored = 0;
    CHECK(gettimeofday(&now, &zone) == 0 && zone.tz_dsttime != -1);
    show("microseconds", now.tv_usec);
    midpoint();
    time_t returned = time(&stored);
    CHECK(returned == stored);
    returned = syscall(SYS_time, &stored);
    CHECK(returned == stored && syscall(SYS_gettimeofday, &now, NULL) == 0);
    printf("%ld %s", now.tv_usec, ctime(&stored));
}
