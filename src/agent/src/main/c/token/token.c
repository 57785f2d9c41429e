/*
 * The run token. Only its holder runs program code, so the order of events fixes the order of all memory accesses in
 * a group, data races included.
 *
 * A thread lets go before any call that may block. If the call probably will not, it wakes nobody and takes the token
 * back afterwards; a wrong guess costs a waiter one timeout. A waiter that times out asks for attention, and the holder
 * yields at its next event, or is preempted. If the token does not move for a whole deadline, the waiter declares a
 * gap, and everyone runs free until the recorder gathers the group for a checkpoint.
 *
 * Any process of the service can spoil the token. So what keeps this process safe is private: it counts its own running
 * threads, has at most one holder, runs none past the recorder's gate, and after a deadline ignores the group.
 */
#include "token/guests.h"
#include "log/log.h"

#define FIRST_TIMEOUT_NS MILLISECOND_NS
#define LONGEST_TIMEOUT_NS (16 * MILLISECOND_NS)
enum { EVERYONE = 0x7fffffff, WAITERS_PER_TIMEOUT = 64, LONGEST_STRETCH = 10, MOST_DEADLINES = 5 };

enum { MOST_PAUSES = 2048, PAUSES_PER_YIELD = 128, MOST_FAILED_SPINS = 8 };

static RARE void call_waiters(struct group *group, int count) {
    ADD(group->turn, 1);
    wake_sleepers(&group->turn, count);
}

RARE void declare_gap(struct group *group, enum gap_cause cause) {
    u32 state = LOAD(group->state);
    if (state == GROUP_RECORDING || state == GROUP_GATHERING) {
        STORE(group->gap_cause, cause);
        SWAP_IF(group->state, state, GROUP_GAP);
        call_waiters(group, EVERYONE);
        ring_doorbell();
    }
}

static void free_token(struct group *group, enum release_style style) {
    ADD(local.runners, -1U);
    SWAP_IF(group->token, local.slot + 1, TOKEN_FREE);
    u32 attention = LOAD(group->attention);
    if (UNLIKELY(attention & ATTENTION_RECORDER)) {
        ring_doorbell();
    } else if (LOAD(group->waiters) && (style == RELEASE_AND_WAKE || attention)) {
        call_waiters(group, 1);
    }
}

static RARE void stop_running_free(struct group *group) {
    ADD(local.runners, -1U);
    if (LOAD(group->state) == GROUP_GATHERING) {
        ring_doorbell();
    }
}

void release_token(struct thread *thread, enum release_style style) {
    struct group *group = thread->group;
    u8 mode = thread->mode;
    save_context(thread);
    thread->mode = MODE_PARKED;
    if (mode == MODE_HOLDER) {
        group->last_thread_at_call = thread->is_at_call && thread->is_visible;
        free_token(group, style);
    } else if (mode == MODE_FREE) {
        stop_running_free(group);
    }
}

static RARE void log_switch(struct thread *thread, struct group *group) {
    if (!LOAD(local.has_buffer)) {
        introduce_process(thread);
    }
    if (!group->last_thread || (group->last_thread ^ thread->identity) >> 32) {
        begin_slice(group);
    }
    if (log_begin(thread)) {
        if (group->last_thread_at_call) {
            log_byte(thread, EVENT_REACH);
        }
        log_time(thread);
        log_byte(thread, EVENT_SWITCH);
        log_varint(thread, this_process()->serial);
        log_varint(thread, thread->tid);
        log_commit(thread);
    }
    group->last_thread = thread->identity;
    STORE(group->handovers, group->handovers + 1);
}

static bool try_token(struct thread *thread, struct group *group) {
    if ((LOAD(group->attention) & ATTENTION_RECORDER) || !SWAP_IF(group->token, TOKEN_FREE, local.slot + 1)) {
        return false;
    }
    if (UNLIKELY(ADD(local.runners, 1) != 1 || LOAD(local.gate_is_closed) || LOAD(group->state) != GROUP_RECORDING ||
                 group != this_group() || (LOAD(group->attention) & ATTENTION_RECORDER))) {
        free_token(group, RELEASE_AND_WAKE);
        return false;
    }
    thread->group = group;
    thread->mode = MODE_HOLDER;
    return true;
}

bool may_run_free(const struct group *group) {
    return LOAD(local.gate_is_forced) ||
           (LOAD(group->state) == GROUP_GAP && group == this_group() && !LOAD(local.gate_is_closed));
}

static RARE bool try_running_free(struct thread *thread, struct group *group) {
    ADD(local.runners, 1);
    if (!LOAD(local.is_leaving) && !may_run_free(group)) {
        stop_running_free(group);
        return false;
    }
    thread->group = group;
    thread->mode = MODE_FREE;
    return true;
}

/* Another thread is taking the process down. Running on would change memory behind the last event. */
static void stop_if_process_is_dying(struct thread *thread) {
    u32 dying = LOAD(local.is_dying);
    if (UNLIKELY(dying && dying != thread->tid && !thread->is_guest)) {
        if (thread->mode == MODE_HOLDER) {
            free_token(thread->group, RELEASE_AND_WAKE);
        } else if (thread->mode == MODE_FREE) {
            stop_running_free(thread->group);
        }
        for (thread->mode = MODE_PARKED;;) {
            sleep_on(&local.is_dying, dying, SECOND_NS);
        }
    }
}

static bool try_to_run(struct thread *thread, struct group *group) {
    if (UNLIKELY(LOAD(local.must_leave))) {
        STORE(local.is_leaving, 1);
    }
    if (LOAD(group->state) == GROUP_RECORDING && !LOAD(local.is_leaving) && !LOAD(local.gate_is_forced)) {
        return try_token(thread, group);
    }
    return try_running_free(thread, group);
}

static bool is_recorder_in_the_way(const struct group *group) {
    u32 token = LOAD(group->token);
    bool holder_asks = token - 1 < MAX_PROCESSES && LOAD(arena.processes[token - 1].posted_ticket);
    return token == TOKEN_RECORDER || LOAD(local.gate_is_closed) || holder_asks || LOAD(group->holder_awaits_room) ||
           LOAD(group->state) != GROUP_RECORDING ||
           (token == TOKEN_FREE && (LOAD(group->attention) & ATTENTION_RECORDER));
}

static void count_wait(u64 waited_ns) {
    unsigned bucket = 0;
    for (u64 limit = 4 * MICROSECOND_NS; waited_ns > limit && bucket < WAIT_BUCKETS - 1; limit *= 4) {
        bucket++;
    }
    ADD(arena.waits[bucket], 1);
    ADD(arena.wait_ns, waited_ns);
}

struct token_wait {
    struct patience patience;
    u64 stuck_ns; /* since the token last moved */
    u64 total_ns;
};

static void give_up(struct group *group, enum gap_cause cause) {
    STORE(local.gate_is_forced, 1);
    declare_gap(group, cause);
}

static void give_up_if_late(struct group *group, struct token_wait *wait, u64 slept_ns) {
    if (is_recorder_in_the_way(group)) {
        wait->patience.waited_ns += slept_ns;
        if (!keeps_waiting_for_recorder(&wait->patience, settings.deadline_ns)) {
            return give_up(group, GAP_RECORDER_SILENT);
        }
    } else if ((wait->stuck_ns += slept_ns) > settings.deadline_ns) {
        return give_up(group, GAP_TOKEN_STUCK);
    }
    /* The token may move, or seem to, and never come here. */
    if ((wait->total_ns += slept_ns) > MOST_DEADLINES * settings.deadline_ns && !settings.waits_for_recorder) {
        give_up(group, GAP_TOKEN_STUCK);
    }
}

/* Among many waiters one is always about to time out, and thousands that poll would leave the holder no CPU. */
static u64 longest_timeout_ns(const struct group *group) {
    return LONGEST_TIMEOUT_NS * MIN(1 + LOAD(group->waiters) / WAITERS_PER_TIMEOUT, (u32)LONGEST_STRETCH);
}

/* A thread that `gives_way` lets another go first, if one comes within a timeout. */
static RARE void wait_for_token(struct thread *thread, bool gives_way) {
    u64 started_ns = monotonic_ns(thread), looked_ns = started_ns, timeout_ns = FIRST_TIMEOUT_NS;
    struct token_wait wait = {0};
    u32 handovers = LOAD(this_group()->handovers);
    while (thread->mode == MODE_PARKED) {
        struct group *group = this_group();
        stop_if_process_is_dying(thread);
        ADD(group->waiters, 1);
        u32 turn = LOAD(group->turn);
        if (LOAD(group->handovers) != handovers) {
            handovers = LOAD(group->handovers);
            gives_way = false;
            wait = (struct token_wait){.total_ns = wait.total_ns};
        }
        if (gives_way || !try_to_run(thread, group)) {
            gives_way = false;
            bool was_woken = sleep_on(&group->turn, turn, timeout_ns);
            if (!try_to_run(thread, group)) {
                u64 now_ns = monotonic_ns(thread);
                give_up_if_late(group, &wait, time_slept(now_ns - looked_ns, timeout_ns, was_woken));
                looked_ns = now_ns;
                if (!was_woken) {
                    __atomic_or_fetch(&group->attention, ATTENTION_WAITER, __ATOMIC_SEQ_CST);
                    timeout_ns = MIN(timeout_ns * 2, longest_timeout_ns(group));
                }
            }
        }
        ADD(group->waiters, -1U);
    }
    if (thread->mode == MODE_HOLDER) {
        __atomic_and_fetch(&thread->group->attention, ~(u32)ATTENTION_WAITER, __ATOMIC_SEQ_CST);
    }
    count_wait(monotonic_ns(thread) - started_ns);
}

static void enter_run(struct thread *thread) {
    stop_if_process_is_dying(thread);
    if (thread->mode == MODE_HOLDER && thread->group->last_thread != thread->identity) {
        log_switch(thread, thread->group);
    }
}

/*
 * A holder on another core mostly lets go within microseconds, sooner than a sleeper could be woken. One that was
 * pushed off this core gets it back by a yield. A thread whose spins fail tries less and less often.
 */
static RARE bool spin_for_token(struct thread *thread, struct group *group) {
    if (thread->spins_to_skip) {
        thread->spins_to_skip--;
        return false;
    }
    for (int i = 0; i < MOST_PAUSES && !LOAD(group->attention) && LOAD(group->state) == GROUP_RECORDING; i++) {
        if (i % PAUSES_PER_YIELD == PAUSES_PER_YIELD - 1) {
            kernel(sched_yield);
        } else {
            __builtin_ia32_pause();
        }
        if (LOAD(group->token) == TOKEN_FREE && try_to_run(thread, group)) {
            thread->failed_spins = 0;
            return true;
        }
    }
    thread->failed_spins += thread->failed_spins < MOST_FAILED_SPINS;
    thread->spins_to_skip = (u8)((1 << thread->failed_spins) / 4);
    return false;
}

void acquire_token(struct thread *thread) {
    if (UNLIKELY(local.watched_guests)) {
        look_after_guests();
    }
    struct group *group = this_group();
    bool is_overdue = UNLIKELY(LOAD(group->attention) == ATTENTION_WAITER) && group->last_thread == thread->identity &&
                      LOAD(group->waiters);
    stop_if_process_is_dying(thread);
    if (is_overdue || !(try_to_run(thread, group) || spin_for_token(thread, group))) {
        wait_for_token(thread, is_overdue);
    }
    enter_run(thread);
}

RARE void yield_token(struct thread *thread) {
    struct group *group = thread->group;
    if (LOAD(group->waiters)) {
        __atomic_or_fetch(&group->attention, ATTENTION_WAITER, __ATOMIC_SEQ_CST);
    } else {
        __atomic_and_fetch(&group->attention, ~(u32)ATTENTION_WAITER, __ATOMIC_SEQ_CST);
    }
    release_token(thread, RELEASE_AND_WAKE);
    acquire_token(thread);
}
