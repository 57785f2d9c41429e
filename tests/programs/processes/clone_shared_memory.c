// Starts a process that shares the address space but is no thread.
#include "check.h"

static volatile long written;

static int body(UNUSED void *argument) {
    written = syscall(SYS_getpid);
    return 3;
}

int main(void) {
    pid_t child = clone(body, map_memory(16 * PAGE, MAP_PRIVATE, -1) + 16 * PAGE, CLONE_VM | SIGCHLD, NULL);
    CHECK(child > 0);
    midpoint();
    CHECK(reap(child) == 3 && written == child);
    show("child", child);
}
