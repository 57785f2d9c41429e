// Reads its affinity and scheduling parameters.
#include "check.h"

#include <sys/resource.h>

int main(void) {
    cpu_set_t cpus;
    struct sched_param parameters = {-1};
    struct timespec slice;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0 && CPU_COUNT(&cpus) > 0);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus) == 0);
    midpoint();
    CHECK(sched_getparam(0, &parameters) == 0 && parameters.sched_priority >= 0);
    CHECK(sched_rr_get_interval(0, &slice) == 0);
    uint32_t attributes[12] = {0};
    CHECK(syscall(SYS_sched_getattr, 0, attributes, sizeof attributes, 0) == 0 && attributes[0] == sizeof attributes);
    printf("cpus %d slice %ld nice %d\n", CPU_COUNT(&cpus), slice.tv_nsec, getpriority(PRIO_PROCESS, 0));
}
