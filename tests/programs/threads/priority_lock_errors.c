// The ways in which a priority-inheritance lock fails, and its release together with a robust list's pending entry.
#include "check.h"
#include <linux/futex.h>

enum { ROBUST_UNLOCK = 0x200, NO_SUCH_THREAD = FUTEX_TID_MASK };

static unsigned lock;

static long futex(int operation, const struct timespec *deadline, void *second) {
    return syscall(SYS_futex, &lock, operation | FUTEX_PRIVATE_FLAG, 0, deadline, second, 0);
}

static void time_out(int operation, clockid_t clock) {
    int64_t deadline_ns = clock_ns(clock) + 20000000;
    long result = futex(operation, &(struct timespec){deadline_ns / 1000000000, deadline_ns % 1000000000}, NULL);
    CHECK(result == -1 && (errno == ENOSYS || (errno == ETIMEDOUT && clock_ns(clock) >= deadline_ns)));
}

static void *fail(UNUSED void *unused) {
    CHECK_FAILS(futex(FUTEX_TRYLOCK_PI, NULL, NULL), EAGAIN);
    CHECK_FAILS(futex(FUTEX_UNLOCK_PI, NULL, NULL), EPERM);
    CHECK_FAILS(futex(FUTEX_LOCK_PI, &(struct timespec){0, -1}, NULL), EINVAL);
    CHECK_FAILS(futex(FUTEX_LOCK_PI, (void *)8, NULL), EFAULT);
    time_out(FUTEX_LOCK_PI, CLOCK_REALTIME);
    time_out(FUTEX_LOCK_PI2, CLOCK_MONOTONIC);
    time_out(FUTEX_LOCK_PI2 | FUTEX_CLOCK_REALTIME, CLOCK_REALTIME);
    return NULL;
}

int main(void) {
    require(futex(FUTEX_LOCK_PI, NULL, NULL) == 0, "priority inheritance");
    CHECK_FAILS(futex(FUTEX_LOCK_PI, NULL, NULL), EDEADLK);
    join_thread(start_thread(fail, NULL));
    CHECK(lock == (FUTEX_WAITERS | (unsigned)gettid()));
    midpoint();
    void *pending = &lock;
    long result = futex(FUTEX_UNLOCK_PI | ROBUST_UNLOCK, NULL, &pending);
    CHECK(result == 0 ? lock == 0 && !pending : errno == ENOSYS);
    lock = NO_SUCH_THREAD;
    CHECK_FAILS(futex(FUTEX_LOCK_PI, NULL, NULL), ESRCH);
    show("lock word", lock);
}
