// Gives up root, if it has it, in a process with two threads, and forks afterwards.
#include "check.h"

static int gate[2];

static void *report_user(UNUSED void *argument) {
    receive_byte(gate[0]);
    return (void *)syscall(SYS_getuid);
}

int main(void) {
    uid_t user = getuid() == 0 ? 65534 : getuid();
    CHECK(pipe(gate) == 0 && chmod(".", 0777) == 0);
    pthread_t thread = start_thread(report_user, NULL);
    require(setuid(user) == 0, "a second user");
    midpoint();
    send_byte(gate[1], 1);
    CHECK((long)join_thread(thread) == user);
    pid_t child = fork_child();
    if (child == 0) {
        CHECK_FAILS(setuid(0), EPERM);
        show("user", getuid());
        _exit(0);
    }
    CHECK(reap(child) == 0);
}
