// Reads the processor's number on each processor that it may use.
#include "check.h"

#include <cpuid.h>

int main(void) {
    unsigned a, b, c, d;
    cpu_set_t allowed, one;
    require(__get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_RDPID), "RDPID");
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
    midpoint();
    for (unsigned cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &allowed)) {
            continue;
        }
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
        uint64_t id;
        __asm__ volatile("rdpid %0" : "=r"(id));
        CHECK((id & 0xfff) == cpu);
        show("processor", id);
    }
}
