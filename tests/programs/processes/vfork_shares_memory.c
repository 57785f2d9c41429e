// Sees what a vfork child wrote before it ended.
#include "check.h"

static volatile pid_t written;

int main(void) {
    pid_t child = vfork();
    if (child == 0) {
        written = getpid();
        _exit(4);
    }
    CHECK(child > 0 && written == child);
    midpoint();
    CHECK(reap(child) == 4);
    show("child", child);
}
