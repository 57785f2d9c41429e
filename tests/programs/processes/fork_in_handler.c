// Forks inside a signal handler, and returns from it in both processes.
#include "check.h"

static volatile pid_t child = -1;

HANDLER(split) {
    child = fork_child();
    if (child == 0) {
        midpoint();
    }
}

int main(void) {
    handle(SIGUSR1, split, 0);
    raise(SIGUSR1);
    CHECK(!is_blocked(SIGUSR1));
    if (child == 0) {
        return 2;
    }
    CHECK(reap(child) == 2);
    show("child", child);
}
