// Unblocks three pending signals together, so that the kernel stacks their frames.
#include "check.h"

static volatile int order[3], count;

HANDLER(note) {
    order[count++] = number;
    if (count == 2) {
        midpoint();
    }
}

int main(void) {
    const int numbers[] = {SIGHUP, SIGUSR1, SIGTERM};
    for (int i = 0; i < 3; i++) {
        handle(numbers[i], note, 0);
        mask_signal(SIG_BLOCK, numbers[i]);
        raise(numbers[i]);
    }
    sigset_t none;
    sigemptyset(&none);
    CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0);
    CHECK(count == 3 && order[0] + order[1] + order[2] == SIGHUP + SIGUSR1 + SIGTERM);
    printf("%d %d %d\n", order[0], order[1], order[2]);
}
