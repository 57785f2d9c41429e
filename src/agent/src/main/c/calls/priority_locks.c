/*
 * Priority-inheritance locks. The kernel keeps state of its own for them, and unrecorded processes may use the same
 * lock, so every change of owner is left to the kernel. But a thread that went to sleep there without the token could
 * write the lock word at any moment. So it only tries the lock, under the token, and in between sleeps on a word of
 * its group, which every unlock in the group advances. An outsider's unlock does not, so the sleeper also looks at the
 * lock now and then, and once it has seen an outsider at work it joins the kernel's queue, where it gets its turn.
 */
#include "calls/calls.h"
#include "log/log.h"
#include "token/token.h"
#include <linux/futex.h>
#include <linux/time.h>

#define FIRST_LOOK_NS MILLISECOND_NS
#define LONGEST_LOOK_NS (64 * MILLISECOND_NS)

struct lock_wait {
    u64 address;
    u32 word, unlocks; /* as last seen */
    bool has_deadline;
    u32 clock;
    struct __kernel_timespec deadline;
};

/* Only the offset in its page is the same in every process. */
static u32 sleepers_bit(u64 address) {
    return 1U << ((u32)(address % PAGE_BYTES) * 0x9e3779b1U >> 27);
}

void announce_unlock(struct thread *thread, u64 address) {
    ADD(thread->group->unlocks, 1);
    kernel(futex, &thread->group->unlocks, FUTEX_WAKE_BITSET, EVERYONE, 0, 0, sleepers_bit(address));
}

static void log_futex_word(struct thread *thread, u64 address) {
    if (is_writable_word(address)) {
        log_memory(thread, address, sizeof(u32));
    }
}

static u64 time_left_ns(struct thread *thread, const struct lock_wait *wait) {
    if (!wait->has_deadline) {
        return LONGEST_LOOK_NS;
    }
    s64 now_ns = (s64)(wait->clock == CLOCK_REALTIME ? realtime_ns(thread) : monotonic_ns(thread));
    /* A far deadline would overflow. */
    s64 left_ns = MIN(wait->deadline.tv_sec, now_ns / SECOND_NS + 2) * SECOND_NS + wait->deadline.tv_nsec - now_ns;
    return left_ns > 0 ? (u64)left_ns : 0;
}

/* Returns zero when the lock word has changed. */
static long watch_lock(struct thread *thread, struct lock_wait *wait) {
    u32 *unlocks = &thread->group->unlocks;
    for (u64 look_ns = FIRST_LOOK_NS;; look_ns = MIN(look_ns * 2, (u64)LONGEST_LOOK_NS)) {
        u64 left_ns = time_left_ns(thread, wait), until_ns = monotonic_ns(thread) + MIN(left_ns, look_ns);
        const struct __kernel_timespec until = {(long)(until_ns / SECOND_NS), (long)(until_ns % SECOND_NS)};
        if (!left_ns) {
            return -ETIMEDOUT;
        }
        const u64 arguments[6] = {
            (u64)unlocks, FUTEX_WAIT_BITSET, wait->unlocks, (u64)&until, 0, sleepers_bit(wait->address)};
        long result = interruptible_call(__NR_futex, arguments);
        if (result == -CALL_NOT_MADE || result == -EINTR) {
            return -CALL_NOT_MADE;
        }
        u32 word, unlocks_now = LOAD(*unlocks);
        if (!read_program(&word, wait->address, sizeof word) || word != wait->word) {
            return 0;
        }
        wait->unlocks = unlocks_now;
    }
}

static long read_deadline(const struct call *call, struct lock_wait *wait) {
    u32 operation = (u32)call->arguments[1];
    bool is_realtime = (operation & FUTEX_CMD_MASK) == FUTEX_LOCK_PI || operation & FUTEX_CLOCK_REALTIME;
    wait->clock = is_realtime ? CLOCK_REALTIME : CLOCK_MONOTONIC;
    wait->has_deadline = call->arguments[3];
    if (wait->has_deadline && !read_program(&wait->deadline, call->arguments[3], sizeof wait->deadline)) {
        return -EFAULT;
    }
    return wait->deadline.tv_sec < 0 || (u64)wait->deadline.tv_nsec >= SECOND_NS ? -EINVAL : 0;
}

static long take_lock(struct thread *thread, const struct call *call) {
    struct lock_wait wait = {.address = call->arguments[0]};
    long result = read_deadline(call, &wait);
    for (bool has_outsider = false; result == 0;) {
        wait.unlocks = LOAD(thread->group->unlocks);
        result = raw_call(call->number, wait.address, FUTEX_TRYLOCK_PI | (call->arguments[1] & FUTEX_PRIVATE_FLAG), 0,
                          0, 0, 0);
        log_futex_word(thread, wait.address);
        if (result != -EAGAIN || !read_program(&wait.word, wait.address, sizeof wait.word)) {
            return result;
        }
        /* Without the waiters bit, the owner would not even tell the kernel of its unlock. */
        has_outsider |= !(wait.word & FUTEX_WAITERS);
        release_token(thread, RELEASE_AND_WAKE);
        result = has_outsider ? interruptible_call(call->number, call->arguments) : watch_lock(thread, &wait);
        acquire_token(thread);
        if (has_outsider) {
            log_futex_word(thread, wait.address);
            return result;
        }
        has_outsider = LOAD(thread->group->unlocks) == wait.unlocks;
    }
    return result;
}

void lock_with_priority(struct thread *thread, struct call *call) {
    log_reach(thread);
    long result = take_lock(thread, call);
    if (result == -CALL_NOT_MADE) {
        return restart_call(thread);
    }
    finish_call(thread, call, result);
}
