// One call writes although it fails, and another succeeds without a write, so that its output may be read-only.
#include "check.h"

#include <linux/futex.h>

int main(void) {
    enum { UNKNOWN_COMPARISON = 9 };
    uint32_t first = 0, second = 1;
    CHECK_FAILS(
        syscall(SYS_futex, &first, FUTEX_WAKE_OP, 1, 1, &second, FUTEX_OP(FUTEX_OP_SET, 5, UNKNOWN_COMPARISON, 0)),
        ENOSYS);
    show("word", second);

    int ends[2];
    CHECK(pipe(ends) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        _exit(receive_byte(ends[0]));
    }
    static const int read_only = 1;
    CHECK(syscall(SYS_wait4, child, &read_only, WNOHANG, NULL) == 0);
    midpoint();
    send_byte(ends[1], 3);
    CHECK(reap(child) == 3);
}
