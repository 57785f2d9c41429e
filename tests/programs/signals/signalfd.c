// Reads a signal from a descriptor.
#include "check.h"

#include <sys/signalfd.h>

int main(void) {
    sigset_t set = mask_signal(SIG_BLOCK, SIGTERM);
    int fd = signalfd(-1, &set, 0);
    CHECK(fd >= 0 && kill(getpid(), SIGTERM) == 0);
    midpoint();
    struct signalfd_siginfo info;
    CHECK(read(fd, &info, sizeof info) == sizeof info && info.ssi_signo == SIGTERM);
    show("sender", info.ssi_pid);
}
