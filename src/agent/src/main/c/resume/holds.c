/* Keeping a thread from running for as long as that can make a difference to the others (see chaos.c). */
#include "resume/resume.h"
#include "token/token.h"
#include <linux/futex.h>

#define LOOK_INTERVAL_NS (250 * MICROSECOND_NS)

/* Whether the call ends by itself. Many a race is hidden by a sleep that the other thread is expected to beat. */
static bool is_timed_wait(const struct registers *call) {
    u32 operation = call_argument(call, 1) & FUTEX_CMD_MASK;
    switch (call_number(call)) {
    case __NR_nanosleep:
    case __NR_clock_nanosleep:
    case __NR_sched_yield:
        return true;
    case __NR_futex:
        return (operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET) || call_argument(call, 3);
    case __NR_poll:
        return (int)call_argument(call, 2) >= 0;
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
        return (int)call_argument(call, 3) >= 0;
    case __NR_ppoll:
        return call_argument(call, 2);
    case __NR_epoll_pwait2:
        return call_argument(call, 3);
    case __NR_select:
    case __NR_pselect6:
        return call_argument(call, 4);
    default:
        return false;
    }
}

static bool do_others_have_work(const struct group *group) {
    for (u32 index = 0; index < LOAD(local.thread_limit); index++) {
        const struct thread *other = thread_block(index);
        if (LOAD(other->occupied) && !LOAD(other->chaos.is_held) &&
            (!other->is_visible || !other->is_at_call || is_timed_wait(&other->registers))) {
            return true;
        }
    }
    return LOAD(group->token) != TOKEN_FREE || LOAD(group->waiters);
}

RARE u64 hold_thread(struct thread *thread, u64 rest_ns, u64 limit_ns) {
    const struct group *group = thread->group;
    u64 began_ns = monotonic_ns(thread), now_ns = began_ns, busy_ns = began_ns;
    STORE(thread->chaos.is_held, true);
    release_token(thread, RELEASE_AND_WAKE);
    while (now_ns - began_ns < limit_ns && now_ns - busy_ns < rest_ns && !thread->interrupted &&
           !LOAD(local.is_dying) && !LOAD(local.must_leave) && LOAD(group->state) == GROUP_EXACT) {
        u32 handovers = LOAD(group->handovers);
        sleep_on(&local.is_dying, 0, LOOK_INTERVAL_NS + (now_ns - began_ns) / 16);
        now_ns = monotonic_ns(thread);
        if (handovers != LOAD(group->handovers) || do_others_have_work(group)) {
            busy_ns = now_ns;
        }
    }
    STORE(thread->chaos.is_held, false);
    acquire_token(thread);
    return now_ns - began_ns;
}
