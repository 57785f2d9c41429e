// Runs its atexit handler and ends with a code of its own.
// exit: 42
#include "check.h"

static void farewell(void) {
    midpoint();
    show("leaving", getpid());
}

int main(void) {
    CHECK(atexit(farewell) == 0);
    exit(42);
}
