// Signals a child and waits for it through a pidfd.
#include "check.h"

#include <poll.h>

int main(void) {
    require(syscall(SYS_pidfd_open, getpid(), 0) >= 0, "pidfd");
    pid_t child = fork_child();
    if (child == 0) {
        pause();
        _exit(1);
    }
    struct pollfd watch = {syscall(SYS_pidfd_open, child, 0), POLLIN, 0};
    CHECK(poll(&watch, 1, 0) == 0);
    midpoint();
    CHECK(syscall(SYS_pidfd_send_signal, watch.fd, SIGTERM, NULL, 0) == 0);
    CHECK(poll(&watch, 1, -1) == 1 && reap(child) == 128 + SIGTERM);
    show("child", child);
}
