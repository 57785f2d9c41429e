// Delivers a signal to itself before kill returns.
#include "check.h"

static volatile pid_t sender;

HANDLER(note) {
    CHECK(number == SIGUSR1 && info->si_code == SI_USER && is_blocked(SIGUSR1));
    midpoint();
    sender = info->si_pid;
}

int main(void) {
    handle(SIGUSR1, note, 0);
    CHECK(kill(getpid(), SIGUSR1) == 0);
    CHECK(sender == getpid() && !is_blocked(SIGUSR1));
    show("sender", sender);
}
