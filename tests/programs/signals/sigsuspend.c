// Waits with a temporary mask, and gets the old one back.
#include "check.h"

static volatile int ticks;

HANDLER(tick) {
    CHECK(sigismember(&((ucontext_t *)context)->uc_sigmask, SIGALRM));
    ticks++;
    midpoint();
}

int main(void) {
    sigset_t none;
    sigemptyset(&none);
    handle(SIGALRM, tick, 0);
    mask_signal(SIG_BLOCK, SIGALRM);
    ualarm(2000, 0);
    CHECK_FAILS(sigsuspend(&none), EINTR);
    CHECK(ticks == 1 && is_blocked(SIGALRM));
    show("woken", clock_ns(CLOCK_MONOTONIC));
}
