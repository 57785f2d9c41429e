// Keeps its mask, pending and ignored signals and descriptors across exec, but no handlers.
#include "check.h"

HANDLER(unreachable) {
    _exit(1);
}

int main(int argc, UNUSED char **argv) {
    if (argc == 1) {
        handle(SIGUSR1, unreachable, 0);
        signal(SIGUSR2, SIG_IGN);
        mask_signal(SIG_BLOCK, SIGSYS);
        mask_signal(SIG_BLOCK, SIGTERM);
        raise(SIGTERM);
        CHECK(dup2(0, 50) == 50 && dup3(0, 51, O_CLOEXEC) == 51);
        exec_self("child");
    }
    midpoint();
    sigset_t pending;
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGUSR2, SIG_DFL) == SIG_IGN);
    CHECK(is_blocked(SIGSYS) && sigpending(&pending) == 0 && sigismember(&pending, SIGTERM));
    CHECK(close(50) == 0);
    CHECK_FAILS(close(51), EBADF);
    show("pid", getpid());
}
