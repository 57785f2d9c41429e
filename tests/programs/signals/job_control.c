// Stops and continues a child, and is told of both.
#include "check.h"

int main(void) {
    int gate[2], status;
    CHECK(pipe(gate) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        raise(SIGSTOP);
        _exit(receive_byte(gate[0]));
    }
    CHECK(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    CHECK(kill(child, SIGCONT) == 0);
    CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    midpoint();
    send_byte(gate[1], 9);
    CHECK(reap(child) == 9);
    show("child", child);
}
