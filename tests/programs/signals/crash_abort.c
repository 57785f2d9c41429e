// Aborts, although its SIGABRT handler returns.
// exit: 134
#include "check.h"

HANDLER(notice) {
    midpoint();
    show("aborting", info->si_pid);
}

int main(void) {
    handle(SIGABRT, notice, 0);
    abort();
}
