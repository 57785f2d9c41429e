/* What a holder does about the processes that run alone (see alone.c). */
#include "token/token.h"
#include "pages/pages.h"

/* Each ends its run at its next event, or is preempted. Afterwards none runs, or the group is no longer exact. */
RARE void await_lone_runners(struct thread *thread) {
    struct group *group = thread->group;
    if (thread->mode != MODE_HOLDER || !LOAD(group->parallel.lone_runners)) {
        return;
    }
    struct token_wait wait = {0};
    u64 looked_ns = monotonic_ns(thread);
    __atomic_or_fetch(&group->parallel.recalls, RECALL_BY_HOLDER, __ATOMIC_SEQ_CST);
    for (u32 runners; (runners = LOAD(group->parallel.lone_runners)) && LOAD(group->state) == GROUP_EXACT &&
                      !LOAD(local.gate_is_forced);) {
        bool was_woken = sleep_on(&group->parallel.lone_runners, runners, MILLISECOND_NS);
        u64 now_ns = monotonic_ns(thread), slept_ns = time_slept(now_ns - looked_ns, MILLISECOND_NS, was_woken);
        charge_delay(group, slept_ns, now_ns);
        give_up_if_late(group, &wait, slept_ns);
        looked_ns = now_ns;
    }
    if (LOAD(local.gate_is_forced)) {
        leave_exact(group, REASON_TOKEN_STUCK);
    }
    __atomic_and_fetch(&group->parallel.recalls, ~(u32)RECALL_BY_HOLDER, __ATOMIC_SEQ_CST);
}

/* For a call that must find the program's own protection, or that may write anywhere. */
RARE void open_shared_memory(struct thread *thread) {
    await_lone_runners(thread);
    lift_guard();
}

/* The recorder can hold only so much behind their open slices. */
RARE void expect_large_event(struct thread *thread, u64 bytes) {
    enum { MOST_HELD_BYTES = 2 << 20 };
    if (bytes > MOST_HELD_BYTES) {
        await_lone_runners(thread);
    }
}

/* For a new holder, before it or the agent touches the program's memory. */
RARE void heed_lone_runners(struct thread *thread) {
    if (is_guard_outdated(thread->group)) {
        lift_guard();
    }
    if (LOAD(thread->group->parallel.lone_runners) && !guard_views(thread)) {
        await_lone_runners(thread);
    }
}
