// Keeps a blocked signal pending, merged into one, until it is unblocked.
#include "check.h"

static volatile int deliveries;

HANDLER(count) {
    deliveries++;
}

int main(void) {
    handle(SIGUSR1, count, 0);
    mask_signal(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    raise(SIGUSR1);
    midpoint();
    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && sigismember(&pending, SIGUSR1) && deliveries == 0);
    mask_signal(SIG_UNBLOCK, SIGUSR1);
    CHECK(deliveries == 1);
    show("deliveries", deliveries);
}
