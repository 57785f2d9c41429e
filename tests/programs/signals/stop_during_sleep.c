// Stops a sleeping child, whose sleep the kernel then resumes without an error.
#include "check.h"

int main(void) {
    int gate[2], status;
    CHECK(pipe(gate) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        CHECK(nanosleep(&(struct timespec){0, 20000000}, NULL) == 0);
        _exit(receive_byte(gate[0]));
    }
    sleep_ms(5);
    CHECK(kill(child, SIGSTOP) == 0 && waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
    CHECK(kill(child, SIGCONT) == 0);
    midpoint();
    send_byte(gate[1], 0);
    CHECK(reap(child) == 0);
    show("child", child);
}
