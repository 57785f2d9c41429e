/* In which mode a thread may run now: as the token's holder, or free. And when it has to stop. */
#include "token/token.h"

static bool try_token(struct thread *thread, struct group *group) {
    if ((LOAD(group->attention) & ATTENTION_RECORDER) || !SWAP_IF(group->token, TOKEN_FREE, local.slot + 1)) {
        return false;
    }
    if (UNLIKELY(ADD(local.runners, 1) != 1 || LOAD(local.gate_is_closed) || LOAD(group->state) != GROUP_EXACT ||
                 group != this_group() || (LOAD(group->attention) & ATTENTION_RECORDER))) {
        free_token(group, RELEASE_AND_WAKE);
        return false;
    }
    thread->group = group;
    thread->mode = MODE_HOLDER;
    return true;
}

bool is_behind_soloist(void) {
    u32 soloist = LOAD(local.soloist);
    return UNLIKELY(soloist) && soloist != this_thread()->tid && !this_thread()->is_guest;
}

/* While the kernel ignores a signal that the agent needs, even threads that have forced the gate wait, until then. */
static u64 soloist_deadline_ns;

void heed_soloist_until(u64 time_ns) {
    __atomic_store_n(&soloist_deadline_ns, time_ns, __ATOMIC_SEQ_CST);
}

bool may_run_free(const struct group *group) {
    if (UNLIKELY(LOAD(local.gate_is_forced))) {
        return !is_behind_soloist() || kernel_monotonic_ns() >= LOAD(soloist_deadline_ns);
    }
    return LOAD(group->state) == GROUP_OBSERVED && group == this_group() && !LOAD(local.gate_is_closed) &&
           !is_behind_soloist();
}

/* The thread says that it runs and then looks at the gate. It says so in its own block, which no other thread writes.
 */
static bool try_running_free(struct thread *thread, struct group *group) {
    if (UNLIKELY(LOAD(local.gate_is_forced))) {
        leave_exact(group, REASON_RECORDER_SILENT);
    } else if (UNLIKELY(LOAD(local.gate_is_closed)) && !LOAD(local.is_leaving)) {
        /* Among many waiters, one would always seem to run. */
        return false;
    }
    u32 before = __atomic_exchange_n(&thread->activity, ACTIVITY_RUNS_FREE, __ATOMIC_SEQ_CST);
    if (UNLIKELY(!may_run_free(group)) && !LOAD(local.is_leaving)) {
        stop_running_free(thread, group, before);
        return false;
    }
    thread->group = group;
    thread->mode = MODE_FREE;
    return true;
}

bool try_to_run(struct thread *thread, struct group *group) {
    if (UNLIKELY(LOAD(local.must_leave))) {
        STORE(local.is_leaving, 1);
    }
    if (LOAD(group->state) == GROUP_EXACT && !LOAD(local.is_leaving) && !LOAD(local.gate_is_forced)) {
        return try_token(thread, group);
    }
    return try_running_free(thread, group);
}

bool may_keep_token(const struct thread *thread) {
    struct group *group = thread->group;
    u32 courtesies = LOAD(group->courtesies);
    if (UNLIKELY(courtesies)) {
        STORE(group->courtesies, courtesies - 1);
    }
    return !(courtesies | LOAD(group->waiters) | LOAD(group->parallel.is_on));
}

bool must_give_way(const struct thread *thread) {
    const struct group *group = thread->group;
    if (thread->mode == MODE_HOLDER) {
        return LOAD(group->attention) || LOAD(group->state) != GROUP_EXACT || group != this_group();
    }
    return !may_run_free(group) || LOAD(local.must_leave) || LOAD(local.is_dying);
}

/* Such a call may never return, and must not keep its group from all checkpoints. */
RARE void begin_unknown_call(struct thread *thread) {
    save_context(thread);
    if (thread->mode == MODE_HOLDER) {
        STORE(thread->activity, ACTIVITY_HOLDS_IN_UNKNOWN_CALL);
    } else {
        thread->mode = MODE_PARKED;
        stop_running_free(thread, thread->group, ACTIVITY_PARKED_IN_UNKNOWN_CALL);
    }
}
