// Reports a fault, then raises it again with the default action, as crash handlers do.
// exit: 139
#include "check.h"

static int *volatile nowhere;

HANDLER(report) {
    show("crashed at", SAVED_REGISTER(REG_RIP));
    midpoint();
    signal(number, SIG_DFL);
    raise(number);
}

int main(void) {
    handle(SIGSEGV, report, 0);
    *nowhere = 1;
}
