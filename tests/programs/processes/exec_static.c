// Execs a static binary.
// flags: -static
#include "check.h"

int main(int argc, UNUSED char **argv) {
    show("time", clock_ns(CLOCK_REALTIME));
    if (argc == 1) {
        exec_self("child");
    }
    midpoint();
    show("pid", getpid());
}
