// Signals that are pending or on their way at an exec arrive once, and no other does: the injection uses SIGURG.
#include "check.h"

static int count_pending(int number) {
    sigset_t set = mask_signal(SIG_BLOCK, number);
    int count = 0;
    while (sigtimedwait(&set, NULL, &(struct timespec){0, 0}) == number) {
        count++;
    }
    return count;
}

static void exec_with(const char *expected, bool blocks_urgent, bool raises_urgent) {
    pid_t child = fork_child();
    if (child == 0) {
        mask_signal(SIG_BLOCK, SIGUSR1);
        mask_signal(blocks_urgent ? SIG_BLOCK : SIG_UNBLOCK, SIGURG);
        CHECK(raise(SIGUSR1) == 0 && (!raises_urgent || raise(SIGURG) == 0));
        exec_self(expected);
    }
    CHECK(reap(child) == 0);
}

// Sent to the thread, so that it may overtake the injection's own signal.
static void end_during_exec(long delay_us) {
    int started[2];
    char none;
    CHECK(pipe2(started, O_CLOEXEC) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        exec_self("wait");
    }
    CHECK(close(started[1]) == 0 && read(started[0], &none, 1) == 0 && close(started[0]) == 0);
    usleep(delay_us);
    CHECK(syscall(SYS_tgkill, child, child, SIGHUP) == 0 && reap(child) == 128 + SIGHUP);
}

int main(int count, char **arguments) {
    if (count > 1 && strcmp(arguments[1], "wait") == 0) {
        return (int)sleep(20) + 1;
    } else if (count > 1) {
        CHECK(is_blocked(SIGURG) == (arguments[1][0] == 'b') && !is_blocked(SIGTERM));
        CHECK(count_pending(SIGURG) == arguments[1][1] - '0' && count_pending(SIGUSR1) == 1);
        return 0;
    }
    exec_with("u0", false, false);
    exec_with("b0", true, false);
    midpoint();
    exec_with("b1", true, true);
    signal(SIGHUP, SIG_DFL);
    for (long delay_us = 0; delay_us < 1600; delay_us += 400) {
        end_during_exec(delay_us);
    }
    puts("done");
}
