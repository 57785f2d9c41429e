// Runs an SA_RESETHAND handler once, and is ended by the second signal.
// exit: 138
#include "check.h"

HANDLER(once) {
    struct sigaction action;
    CHECK(sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    midpoint();
}

int main(void) {
    handle(SIGUSR1, once, SA_RESETHAND);
    raise(SIGUSR1);
    show("survived", getpid());
    raise(SIGUSR1);
}
