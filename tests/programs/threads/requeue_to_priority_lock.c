// A condition variable on a priority-inheritance lock: the kernel takes the lock for the threads that it wakes.
#include "check.h"
#include <linux/futex.h>

enum { WAITERS = 3 };

static unsigned condition, lock, woken;

static long futex(unsigned *word, int operation, unsigned value, long count, unsigned *second, unsigned third) {
    return syscall(SYS_futex, word, operation | FUTEX_PRIVATE_FLAG, value, count, second, third);
}

static void *wait_for_condition(UNUSED void *unused) {
    while (futex(&condition, FUTEX_WAIT_REQUEUE_PI, 0, 0, &lock, 0) != 0) {
        CHECK(errno == EAGAIN);
    }
    CHECK((lock & FUTEX_TID_MASK) == (unsigned)gettid());
    show("lock word", lock);
    if (++woken == 1) {
        midpoint();
    }
    CHECK(futex(&lock, FUTEX_UNLOCK_PI, 0, 0, NULL, 0) == 0);
    return NULL;
}

int main(void) {
    pthread_t threads[WAITERS];
    require(futex(&lock, FUTEX_TRYLOCK_PI, 0, 0, NULL, 0) == 0, "priority inheritance");
    CHECK(futex(&lock, FUTEX_UNLOCK_PI, 0, 0, NULL, 0) == 0 && lock == 0);
    for (int i = 0; i < WAITERS; i++) {
        threads[i] = start_thread(wait_for_condition, NULL);
    }
    while (__atomic_load_n(&woken, __ATOMIC_ACQUIRE) < WAITERS) {
        sleep_ms(5);
        CHECK(futex(&condition, FUTEX_CMP_REQUEUE_PI, 1, INT_MAX, &lock, 0) >= 0);
    }
    for (int i = 0; i < WAITERS; i++) {
        join_thread(threads[i]);
    }
    CHECK(lock == 0);
}
