// Execs a static binary that relocates itself.
// flags: -static-pie
#include "check.h"

int main(int argc, UNUSED char **argv) {
    show("code", (long)main);
    if (argc == 1) {
        exec_self("child");
    }
    midpoint();
    show("time", clock_ns(CLOCK_REALTIME));
}
