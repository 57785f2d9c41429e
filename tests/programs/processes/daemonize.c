// Forks twice into a new session, and reaps the orphan as a subreaper.
#include "check.h"

#include <sys/prctl.h>

int main(void) {
    int gate[2], status;
    CHECK(pipe(gate) == 0 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    pid_t first = getpid(), child = fork_child();
    if (child == 0) {
        CHECK(setsid() == getpid());
        if (fork_child() != 0) {
            _exit(0);
        }
        CHECK(chdir("/") == 0);
        receive_byte(gate[0]);
        CHECK(getppid() == first);
        show("session", getsid(0));
        CHECK(syscall(SYS_close_range, 0, ~0U, 0) == 0 || errno == ENOSYS);
        midpoint();
        _exit(5);
    }
    CHECK(reap(child) == 0);
    send_byte(gate[1], 1);
    CHECK(wait(&status) > 0 && status == 5 << 8);
}
