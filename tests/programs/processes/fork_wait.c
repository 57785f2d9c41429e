// Forks a child that has its own copy of memory.
#include "check.h"

static int value = 1;

int main(void) {
    pid_t parent = getpid(), child = fork_child();
    if (child == 0) {
        value = 5;
        CHECK(getppid() == parent);
        midpoint();
        show("child", getpid());
        exit(value);
    }
    CHECK(reap(child) == 5 && value == 1);
    show("reaped", child);
}
