// Reads how much CPU time it has used, in four ways.
#include "check.h"

#include <sys/resource.h>
#include <sys/times.h>

int main(void) {
    struct rusage usage;
    struct tms ticks;
    int64_t thread = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    midpoint();
    int64_t process = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    CHECK(thread > 0 && process >= thread && getrusage(RUSAGE_SELF, &usage) == 0);
    clock_t now = times(&ticks);
    printf("%ld %ld %ld %ld\n", process, usage.ru_minflt, now, ticks.tms_utime);
}
