// Keeps a blocked SIGTRAP pending through a failed exec and a successful one.
#include "check.h"

static bool is_pending(void) {
    sigset_t set;
    CHECK(sigpending(&set) == 0);
    return sigismember(&set, SIGTRAP);
}

int main(int count, UNUSED char **arguments) {
    if (count == 1) {
        mask_signal(SIG_BLOCK, SIGTRAP);
        raise(SIGTRAP);
        midpoint();
        CHECK_FAILS(execl("/", "directory", (char *)NULL), EACCES);
        CHECK(is_pending());
        exec_self("again");
    }
    CHECK(is_pending());
    show("pending", SIGTRAP);
}
