// A clone that fails after the kernel has written the number of its pidfd.
#include "check.h"

#include <linux/sched.h>

int main(void) {
    int pidfd = -1, not_a_cgroup = open("/", O_RDONLY | O_DIRECTORY);
    struct clone_args request = {.flags = CLONE_PIDFD | CLONE_INTO_CGROUP,
                                 .pidfd = (uintptr_t)&pidfd,
                                 .exit_signal = SIGCHLD,
                                 .cgroup = not_a_cgroup};
    CHECK(syscall(SYS_clone3, &request, sizeof request) == -1);
    show("has a number", pidfd >= 0);
    midpoint();
}
