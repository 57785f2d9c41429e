// Faults again inside its SIGSEGV handler, where the signal is blocked.
// exit: 139
#include "check.h"

static int *volatile nowhere;

HANDLER(fail_again) {
    show("fault", info->si_code);
    midpoint();
    *nowhere = 2;
    _exit(1);
}

int main(void) {
    handle(SIGSEGV, fail_again, 0);
    *nowhere = 1;
}
