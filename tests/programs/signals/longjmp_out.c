// Leaves a handler, and the call that it interrupted, by siglongjmp.
#include "check.h"

#include <setjmp.h>

static sigjmp_buf escape;
static volatile int jumps;

HANDLER(leave) {
    if (++jumps == 2) {
        midpoint();
    }
    siglongjmp(escape, 1);
}

int main(void) {
    handle(SIGALRM, leave, 0);
    sigsetjmp(escape, 1);
    CHECK(!is_blocked(SIGALRM));
    show("time", clock_ns(CLOCK_MONOTONIC));
    if (jumps < 3) {
        ualarm(1000, 0);
        pause();
        return 1;
    }
}
