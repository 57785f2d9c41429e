/*
 * A forked child starts as its parent at one event. It joins the parent's group if they share writable memory, and
 * otherwise gets a group, and so a token and a stream, of its own.
 */
#include "tasks/tasks.h"
#include "async/async.h"
#include "calls/calls.h"
#include "log/log.h"
#include "requests/requests.h"
#include "signals/signals.h"
#include <linux/mman.h>
#include <linux/sched.h>

/* Read before the fork: by the time the parent logs it, the child may be gone and its slots reused. */
struct birth {
    u64 serial, group_serial;
};

static u32 claim_process_slot(void) {
    for (u32 slot = 0; slot < MAX_PROCESSES; slot++) {
        if (SWAP_IF(arena.processes[slot].state, PROCESS_UNUSED, PROCESS_CLAIMED)) {
            for (u32 limit; (limit = LOAD(arena.process_limit)) <= slot;) {
                SWAP_IF(arena.process_limit, limit, slot + 1);
            }
            return slot;
        }
    }
    return NO_SLOT;
}

/* The recorder clears a slot when it frees it. */
static long claim_group_slot(enum group_state state, u32 segment) {
    for (u32 slot = 0; slot < MAX_GROUPS; slot++) {
        struct group *group = &arena.groups[slot];
        if (SWAP_IF(group->state, GROUP_UNUSED, state)) {
            group->serial = ADD(arena.next_serial, 1);
            group->segment = segment;
            if (state != GROUP_OBSERVED) {
                STORE(arena.may_mix_modes, 1);
            }
            group->reason = REASON_FORKED;
            return slot;
        }
    }
    return -1;
}

static u32 enrol_child(const struct thread *thread, bool starts_by_checkpoint) {
    u32 slot = local.slot == NO_SLOT || LOAD(local.is_leaving) ? NO_SLOT : claim_process_slot();
    if (slot == NO_SLOT) {
        return NO_SLOT;
    }
    struct process *parent = this_process(), *child = &arena.processes[slot];
    long group = parent->group;
    if (!parent->shares_memory) {
        enum group_state state = thread->mode != MODE_HOLDER ? GROUP_OBSERVED
                                 : starts_by_checkpoint      ? GROUP_GATHERING
                                                             : GROUP_EXACT;
        group = claim_group_slot(state, thread->group->segment);
    }
    if (group < 0) {
        STORE(child->state, PROCESS_UNUSED);
        return NO_SLOT;
    }
    child->group = (u32)group;
    child->parent = local.slot;
    child->serial = ADD(arena.next_serial, 1);
    child->shares_memory = parent->shares_memory;
    child->started_by_checkpoint = starts_by_checkpoint;
    STORE(child->state, PROCESS_FORKING);
    return slot;
}

static void withdraw_child(struct process *child) {
    if (!child->shares_memory) {
        STORE(arena.groups[child->group % MAX_GROUPS].state, GROUP_UNUSED);
    }
    STORE(child->state, PROCESS_UNUSED);
}

static void discard(u64 start, u64 end) {
    kernel(madvise, start, end - start, MADV_DONTNEED);
}

/* The parent goes on writing to what is shared, and the rest holds input of which the program may keep no copy. */
static void forget_parent(struct thread *thread) {
    if (thread->actions != local.actions) {
        thread->actions = memcpy(local.actions, thread->actions, sizeof local.actions);
    }
    drop_buffer();
    kernel(munmap, AGENT_START, THREADS_START - AGENT_START);
    thread->large_scratch_mapped = 0;
    /* Another thread may have been adding a block, which would keep the mapping from growing. */
    kernel(munmap, thread_block(local.thread_limit), THREAD_BLOCK_BYTES);
    discard(THREADS_START, (u64)thread);
    discard(thread->stack_top, (u64)thread_block(local.thread_limit));
    forget_actions_lock();
    local.soloist = local.has_caught_crash = 0;
    local.asked_to_stop_ns = 0;
    local.mailbox = (struct mailbox){0};
    local.limits_lock = local.buffer_lock = local.seam_lock = local.mailbox_lock = local.mailbox_waiters = 0;
    local.watched_shared_end = local.watches_shared_files = 0;
    local.locks_future = local.gate_is_closed = local.gate_is_forced = 0;
    agent_data.inspection.lock = 0;
    agent_data.tracked.mapping_calls = agent_data.tracked.is_growing = 0;
    local.runners = local.wants_tracker = 1;
}

static NORETURN void become_child(struct thread *thread, u32 slot, u64 serial, const struct clone_request *request) {
    forget_parent(thread);
    local.slot = slot;
    keeps_slot(serial);
    local.live_threads = 1;
    local.checkpoint_at_exit = local.block_lock = local.is_dying = local.threads_at_exit_door = 0;
    local.is_init = own_pid() == 1;
    thread->watched_pid = local.watched_guests = 0;
    thread->is_guest = thread->is_vfork_child = false;
    thread->deferred_signals = thread->observed_events = 0;
    thread->mode = MODE_PARKED;
    this_process()->pid = own_pid();
    adopt_clone_request(thread, request);
    if (thread->clears_handlers) {
        clear_handlers(thread);
    }
    memset(thread->signal_timers, 0, sizeof thread->signal_timers);
    hook_thread(thread);
    forget_rings_of_parent(thread);
    SWAP_IF(this_process()->state, PROCESS_FORKING, PROCESS_LIVE);
    introduce_process(thread);
    run_new_thread(thread);
}

static bool log_fork(struct thread *thread, const struct clone_request *request, const struct birth *birth, long pid) {
    u64 stack = request->stack ? request->stack + request->stack_size : stack_pointer_of(&thread->registers);
    return LOG_WORDS(thread, EVENT_FORK, birth->serial, birth->group_serial, (u64)pid, stack,
                     request->flags & CLONE_SETTLS ? request->tls : thread_pointer_of(&thread->registers),
                     request->flags & CLONE_CHILD_SETTID ? request->child_tid : 0);
}

/*
 * The kernel copies signal actions and limits before it copies the memory that has the agent's view of them, so no
 * other thread may change them meanwhile. A parent that waits for its child would keep them waiting too.
 */
static long fork_consistently(struct thread *thread, struct call *call, struct clone_request *request) {
    bool has_rivals = LOAD(local.live_threads) > 1 && !thread->is_guest && !(request->flags & CLONE_VFORK);
    if (has_rivals) {
        spin_lock(&rings.lock);
        lock_actions(thread);
        spin_lock(&local.limits_lock);
    }
    long result = submit_clone(call, request, NULL);
    if (has_rivals) {
        STORE(local.limits_lock, 0);
        unlock_actions(thread);
        STORE(rings.lock, 0);
    }
    return result;
}

void fork_process(struct thread *thread, struct call *call, struct clone_request *request) {
    prepare_rings_for_fork(thread);
    /*
     * Replay's own fork could not reproduce what the child loses to fork advice, what pending requests have written,
     * nor its pid in a new namespace.
     */
    bool starts_by_checkpoint = local.uses_fork_advice || LOAD(rings.count) || local.has_unshared ||
                                request->flags & CLONE_NEWPID || thread->mode != MODE_HOLDER;
    u32 slot = enrol_child(thread, starts_by_checkpoint);
    struct process *child = slot == NO_SLOT ? &unlisted_process : &arena.processes[slot];
    bool joins_group = child->shares_memory;
    struct group *group = &arena.groups[child->group % MAX_GROUPS];
    const struct birth birth = {child->serial, group->serial};
    if (slot == NO_SLOT) {
        ADD(arena.unlisted_processes, 1);
    } else if (joins_group && starts_by_checkpoint && thread->mode == MODE_HOLDER) {
        __atomic_or_fetch(&thread->group->attention, ATTENTION_RECORDER, __ATOMIC_SEQ_CST);
    }
    save_context(thread);
    expect_clone_outputs(thread, request);
    begin_fork();
    long result = fork_consistently(thread, call, request);
    end_fork(result == 0);
    if (result == 0) {
        become_child(thread, slot, birth.serial, request);
    }
    /* The child may write to shared memory and be gone before the recorder has seen it. */
    STORE(local.has_lost_shared_writes, 1);
    if (slot != NO_SLOT && result < 0) {
        withdraw_child(child);
    } else if (slot != NO_SLOT && !starts_by_checkpoint) {
        log_reach(thread);
        bool is_logged = log_fork(thread, request, &birth, result);
        /* The recorder ends exactness before its last drain, so one of the two sees the other. */
        __atomic_thread_fence(__ATOMIC_SEQ_CST);
        if ((!is_logged || LOAD(thread->group->state) != GROUP_EXACT) && LOAD(group->serial) == birth.group_serial) {
            /* The parent's exactness ended during the call, so nothing leads up to the child. */
            leave_exact(group, REASON_FORKED);
        }
    }
    finish_call(thread, call, result);
}
