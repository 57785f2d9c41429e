// Ignores signals, by choice and by default, and so discards a pending one.
#include "check.h"

int main(void) {
    mask_signal(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    CHECK(signal(SIGUSR1, SIG_IGN) != SIG_ERR);
    midpoint();
    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGUSR1));
    mask_signal(SIG_UNBLOCK, SIGUSR1);
    CHECK(raise(SIGUSR1) == 0 && raise(SIGWINCH) == 0 && raise(SIGCHLD) == 0 && raise(SIGURG) == 0);
    show("alive", getpid());
}
