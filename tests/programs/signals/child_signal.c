// Learns of a child's end from SIGCHLD.
#include "check.h"

static volatile pid_t ended;

HANDLER(note) {
    CHECK(info->si_code == CLD_EXITED && info->si_status == 3);
    ended = info->si_pid;
    midpoint();
}

int main(void) {
    handle(SIGCHLD, note, 0);
    pid_t child = fork_child();
    if (child == 0) {
        _exit(3);
    }
    while (!ended) {
        sleep_ms(1);
    }
    CHECK(ended == child && reap(child) == 3);
    show("child", child);
}
