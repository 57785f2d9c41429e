// Takes a process-wide signal in a thread that waits for it.
#include "check.h"

static sigset_t set;

static void *await_signal(UNUSED void *argument) {
    siginfo_t info;
    CHECK(sigwaitinfo(&set, &info) == SIGTERM);
    show("sender", info.si_pid);
    CHECK_FAILS(sigtimedwait(&set, &info, &(struct timespec){0, 1000000}), EAGAIN);
    return NULL;
}

int main(void) {
    set = mask_signal(SIG_BLOCK, SIGTERM);
    pthread_t waiter = start_thread(await_signal, NULL);
    sleep_ms(2);
    midpoint();
    CHECK(kill(getpid(), SIGTERM) == 0);
    join_thread(waiter);
}
