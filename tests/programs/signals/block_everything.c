// Blocks every signal, goes on making calls, and reads the same mask back.
#include "check.h"

int main(void) {
    sigset_t all;
    sigfillset(&all);
    CHECK(sigprocmask(SIG_SETMASK, &all, NULL) == 0);
    midpoint();
    for (int number = 1; number <= SIGRTMAX; number++) {
        bool blockable = number != SIGKILL && number != SIGSTOP && (number < 32 || number >= SIGRTMIN);
        CHECK(is_blocked(number) == blockable);
    }
    show("pid", getpid());
}
