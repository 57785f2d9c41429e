// Moves a waiter from one futex to another.
#include "check.h"

#include <linux/futex.h>

static int source, target;

static void *await_wake(UNUSED void *argument) {
    CHECK(syscall(SYS_futex, &source, FUTEX_WAIT_PRIVATE, 0, NULL) == 0);
    return NULL;
}

int main(void) {
    pthread_t waiter = start_thread(await_wake, NULL);
    int attempts = 1;
    while (syscall(SYS_futex, &source, FUTEX_CMP_REQUEUE_PRIVATE, 0, 1, &target, 0) != 1) {
        attempts++;
        sleep_ms(1);
    }
    CHECK(syscall(SYS_futex, &target, FUTEX_WAKE_PRIVATE, 1) >= 0);
    // A wait that was restarted is queued on the source again.
    while (pthread_tryjoin_np(waiter, NULL) == EBUSY) {
        syscall(SYS_futex, &source, FUTEX_WAKE_PRIVATE, 1);
        sleep_ms(1);
    }
    midpoint();
    show("attempts", attempts);
}
