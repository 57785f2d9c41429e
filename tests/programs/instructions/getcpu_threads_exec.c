// Calls sched_getcpu in new threads, and again after exec.
#include "check.h"

static void *report(UNUSED void *argument) {
    cpu_set_t allowed;
    int cpu = sched_getcpu();
    CHECK(sched_getaffinity(0, sizeof allowed, &allowed) == 0 && cpu >= 0 && CPU_ISSET(cpu, &allowed));
    show("cpu", cpu);
    return NULL;
}

int main(int argc, UNUSED char **argv) {
    pthread_t first = start_thread(report, NULL), second = start_thread(report, NULL);
    report(NULL);
    midpoint();
    join_thread(first);
    join_thread(second);
    if (argc == 1) {
        exec_self("child");
    }
}
