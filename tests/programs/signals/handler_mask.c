// Holds back a signal that the handler's mask names.
#include "check.h"

static volatile int second_ran;

static void second(UNUSED int number) {
    second_ran = 1;
}

static void first(UNUSED int number) {
    raise(SIGUSR2);
    midpoint();
    CHECK(!second_ran);
}

int main(void) {
    struct sigaction action = {.sa_handler = first};
    sigfillset(&action.sa_mask);
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && signal(SIGUSR2, second) != SIG_ERR);
    raise(SIGUSR1);
    CHECK(second_ran);
    show("pid", getpid());
}
