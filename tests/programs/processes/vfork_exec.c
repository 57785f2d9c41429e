// Execs from a vfork child, whose change of a handler does not reach the parent.
#include "check.h"

static volatile int handled;

HANDLER(note) {
    handled = 1;
}

int main(int argc, UNUSED char **argv) {
    if (argc > 1) {
        midpoint();
        show("child", getpid());
        return 6;
    }
    handle(SIGUSR1, note, 0);
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGUSR1, SIG_DFL);
        exec_self("child");
    }
    CHECK(child > 0 && reap(child) == 6);
    raise(SIGUSR1);
    CHECK(handled);
}
