// Has FUTEX_WAKE_OP change a second word and wake its waiter.
#include "check.h"

#include <linux/futex.h>

static _Atomic int first, second = 10;

static void *await_change(UNUSED void *argument) {
    while (second == 10) {
        syscall(SYS_futex, &second, FUTEX_WAIT_PRIVATE, 10, NULL);
    }
    return (void *)(long)second;
}

int main(void) {
    pthread_t waiter = start_thread(await_change, NULL);
    sleep_ms(2);
    midpoint();
    long woken = syscall(SYS_futex, &first, FUTEX_WAKE_OP_PRIVATE, 1, 1, &second,
                         FUTEX_OP(FUTEX_OP_ADD, 5, FUTEX_OP_CMP_EQ, 10));
    CHECK(woken >= 0 && second == 15);
    CHECK(join_thread(waiter) == (void *)15);
    show("woken", woken);
}
