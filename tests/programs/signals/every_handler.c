// Installs a handler for every signal, reads it back, and receives each.
#include "check.h"

static volatile int latest;

HANDLER(note) {
    latest = number;
}

int main(void) {
    int handled = 0;
    for (int number = 1; number <= SIGRTMAX; number++) {
        if (number == SIGKILL || number == SIGSTOP || (number >= 32 && number < SIGRTMIN)) {
            continue;
        }
        struct sigaction action;
        CHECK(sigaction(number, NULL, &action) == 0);
        CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
        handle(number, note, SA_RESTART);
        mask_signal(SIG_UNBLOCK, number);
        CHECK(sigaction(number, NULL, &action) == 0 && action.sa_sigaction == note);
        CHECK((action.sa_flags & (SA_RESTART | SA_ONSTACK)) == SA_RESTART);
        CHECK(raise(number) == 0 && latest == number);
        if (++handled == 20) {
            midpoint();
        }
    }
    show("handled", handled);
}
