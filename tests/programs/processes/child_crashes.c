// Outlives a child that crashes.
#include "check.h"

static int *volatile nowhere;

int main(void) {
    pid_t child = fork_child();
    if (child == 0) {
        midpoint();
        *nowhere = 1;
        _exit(0);
    }
    siginfo_t info;
    CHECK(waitid(P_PID, child, &info, WEXITED) == 0 && info.si_status == SIGSEGV);
    show("crashed", info.si_pid);
}
