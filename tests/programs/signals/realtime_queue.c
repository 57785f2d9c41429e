// Receives queued real-time signals in order, each with its value.
#include "check.h"

static volatile int received;

HANDLER(take) {
    CHECK(info->si_code == SI_QUEUE && info->si_value.sival_int == received);
    if (++received == 10) {
        midpoint();
    }
}

int main(void) {
    handle(SIGRTMIN + 1, take, 0);
    mask_signal(SIG_BLOCK, SIGRTMIN + 1);
    for (int i = 0; i < 20; i++) {
        CHECK(sigqueue(getpid(), SIGRTMIN + 1, (union sigval){.sival_int = i}) == 0);
    }
    mask_signal(SIG_UNBLOCK, SIGRTMIN + 1);
    CHECK(received == 20);
    show("received", received);
}
