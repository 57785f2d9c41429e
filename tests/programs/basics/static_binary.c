// Runs with no dynamic loader.
// flags: -static
#include "check.h"

#include <sys/auxv.h>

int main(void) {
    CHECK(getauxval(AT_BASE) == 0);
    show("time", clock_ns(CLOCK_REALTIME));
    midpoint();
    show("pid", getpid());
}
