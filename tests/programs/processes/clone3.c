// Starts a child with clone3 and a pidfd.
#include "check.h"

#include <linux/sched.h>

int main(void) {
    int pidfd = -1;
    struct clone_args arguments = {.flags = CLONE_PIDFD, .pidfd = (uintptr_t)&pidfd, .exit_signal = SIGCHLD};
    long child = syscall(SYS_clone3, &arguments, sizeof arguments);
    require(child >= 0, "clone3");
    if (child == 0) {
        _exit(8);
    }
    CHECK(pidfd > 2);
    midpoint();
    siginfo_t info;
    CHECK(waitid(P_PIDFD, pidfd, &info, WEXITED) == 0 && info.si_pid == child && info.si_status == 8);
    show("child", child);
}
