// Reads its CPU from glibc's rseq area if that is registered, else from getcpu.
#include "check.h"

#include <sys/rseq.h>

int main(void) {
    volatile struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    for (int i = 0; i < 4; i++) {
        unsigned cpu = area->cpu_id;
        if ((int)cpu < 0) {
            CHECK(syscall(SYS_getcpu, &cpu, NULL, NULL) == 0);
        }
        CHECK(cpu < CPU_SETSIZE);
        show("cpu", cpu);
        if (i == 1) {
            midpoint();
        }
        sleep_ms(1);
    }
}
