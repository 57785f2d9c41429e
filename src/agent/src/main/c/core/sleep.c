/* Sleeping on a word, and waking threads and the recorder. */
#include "core/core.h"
#include <linux/futex.h>
#include <linux/time_types.h>

#define LONGEST_DELAY_NS (50 * MILLISECOND_NS)

/* False after a timeout. */
RARE bool sleep_on(u32 *word, u32 expected, u64 timeout_ns) {
    struct __kernel_timespec timeout = {(long)timeout_ns / SECOND_NS, (long)timeout_ns % SECOND_NS};
    return kernel(futex, word, FUTEX_WAIT, expected, &timeout) != -ETIMEDOUT;
}

/*
 * A busy machine's delays count towards a deadline, but not the time for which a process was stopped. Being woken
 * counts too, so that no stream of wake-ups can make a wait endless.
 */
u64 time_slept(u64 elapsed_ns, u64 timeout_ns, bool was_woken) {
    u64 least_ns = was_woken ? MICROSECOND_NS : timeout_ns;
    return elapsed_ns < least_ns ? least_ns : MIN(elapsed_ns, timeout_ns + LONGEST_DELAY_NS);
}

void wake_sleepers(u32 *word, int count) {
    kernel(futex, word, FUTEX_WAKE, count);
}

RARE void ring_doorbell(void) {
    ADD(arena.doorbell, 1);
    if (LOAD(arena.recorder_sleeps)) {
        wake_sleepers(&arena.doorbell, 1);
    }
}

RARE void call_waiters(struct group *group, int count) {
    ADD(group->turn, 1);
    wake_sleepers(&group->turn, count);
}
