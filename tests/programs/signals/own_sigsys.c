// Has a SIGSYS handler that sees only the SIGSYS sent to it.
#include "check.h"

static volatile int deliveries;

HANDLER(count) {
    CHECK(info->si_code == SI_TKILL && info->si_pid == getpid());
    deliveries++;
    midpoint();
}

int main(void) {
    handle(SIGSYS, count, 0);
    mask_signal(SIG_BLOCK, SIGSYS);
    raise(SIGSYS);
    show("parent", getppid());
    CHECK(deliveries == 0);
    mask_signal(SIG_UNBLOCK, SIGSYS);
    CHECK(deliveries == 1);
}
