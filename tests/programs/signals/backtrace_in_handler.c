// Unwinds from a handler through the signal frame into its caller.
#include "check.h"

#include <execinfo.h>

static void *caller;
static volatile int found;

HANDLER(unwind) {
    void *frames[32];
    midpoint();
    int count = backtrace(frames, 32);
    for (int i = 0; i < count; i++) {
        found += frames[i] == caller;
    }
}

NOINLINE static void interrupt(void) {
    caller = __builtin_return_address(0);
    CHECK(raise(SIGUSR1) == 0);
}

int main(void) {
    handle(SIGUSR1, unwind, 0);
    interrupt();
    CHECK(found == 1);
    show("caller", (long)caller);
}
