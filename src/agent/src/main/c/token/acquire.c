/* Waiting until the thread may run, and for how long. */
#include "token/token.h"
#include "log/log.h"

#define FIRST_TIMEOUT_NS MILLISECOND_NS
#define LONGEST_TIMEOUT_NS (8 * MILLISECOND_NS)
enum { WAITERS_PER_TIMEOUT = 32, LONGEST_STRETCH = 20 };
/* Shorter waits are for the little that is done between calls, and running alone cannot save those. */
#define TELLING_WAIT_NS (40 * MICROSECOND_NS)

enum { MOST_PAUSES = 2048, PAUSES_PER_YIELD = 128, MOST_FAILED_SPINS = 8 };
enum { COURTESIES_AFTER_A_WAIT = 256 };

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

/* Another thread is taking the process down. Running on would change memory behind the last event. */
static void stop_if_process_is_dying(struct thread *thread) {
    u32 dying = LOAD(local.is_dying);
    if (UNLIKELY(dying && dying != thread->tid && !thread->is_guest)) {
        if (thread->mode == MODE_HOLDER) {
            free_token(thread->group, RELEASE_AND_WAKE);
        } else if (thread->mode == MODE_FREE) {
            stop_running_free(thread, thread->group, ACTIVITY_NONE);
        }
        for (thread->mode = MODE_PARKED;;) {
            sleep_on(&local.is_dying, dying, SECOND_NS);
        }
    }
}

static void count_wait(u64 waited_ns) {
    unsigned bucket = 0;
    for (u64 limit = 4 * MICROSECOND_NS; waited_ns > limit && bucket < WAIT_BUCKETS - 1; limit *= 4) {
        bucket++;
    }
    ADD(arena.waits[bucket], 1);
    ADD(arena.wait_ns, waited_ns);
}

/* Among many waiters one is always about to time out, and thousands that poll would leave the holder no CPU. */
static u64 longest_timeout_ns(const struct group *group) {
    u64 alone_ns = is_recorder_in_the_way(group) ? LONGEST_TIMEOUT_NS / 2 : LONGEST_TIMEOUT_NS;
    return alone_ns * MIN(1 + LOAD(group->waiters) / WAITERS_PER_TIMEOUT, (u32)LONGEST_STRETCH);
}

/* A thread that `gives_way` lets another go first, if one comes within a timeout. */
static RARE void wait_for_token(struct thread *thread, bool gives_way) {
    u64 started_ns = monotonic_ns(thread), looked_ns = started_ns, timeout_ns = FIRST_TIMEOUT_NS;
    struct token_wait wait = {0};
    u32 handovers = LOAD(this_group()->handovers);
    if (thread->is_rejoining) {
        end_rejoining(thread);
    }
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
                note_waiting(thread, now_ns);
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
    if (UNLIKELY(thread->is_rejoining)) {
        end_rejoining(thread);
    }
    stop_if_process_is_dying(thread);
    if (thread->mode == MODE_HOLDER && thread->group->last_thread != thread->identity) {
        log_switch(thread, thread->group);
    }
    if (UNLIKELY(LOAD(thread->group->parallel.lone_runners)) && thread->mode == MODE_HOLDER) {
        heed_lone_runners(thread);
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
    for (int i = 0; i < MOST_PAUSES && !LOAD(group->attention) && !LOAD(group->parallel.recalls) &&
                    LOAD(group->state) == GROUP_EXACT;
         i++) {
        if (i % PAUSES_PER_YIELD == PAUSES_PER_YIELD - 1) {
            kernel(sched_yield);
        } else {
            pause_in_spin();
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

static bool has_rival_process(const struct thread *thread) {
    u64 last_thread = thread->group->last_thread;
    return (last_thread && (last_thread ^ thread->identity) >> 32) ||
           (local.live_threads == 1 && LOAD(thread->group->waiters));
}

static RARE void wait_to_run(struct thread *thread, struct group *group, bool gives_way) {
    begin_waiting_for_token(thread, monotonic_ns(thread));
    STORE(group->courtesies, COURTESIES_AFTER_A_WAIT);
    bool has_token = !gives_way && spin_for_token(thread, group);
    u64 now_ns = monotonic_ns(thread);
    thread->token_delay.spun_ns = now_ns - thread->token_delay.began_ns;
    if (!has_token) {
        wait_for_token(thread, gives_way);
        now_ns = monotonic_ns(thread);
    }
    thread->had_company |= now_ns - thread->token_delay.began_ns > TELLING_WAIT_NS && has_rival_process(thread);
    end_waiting(thread, now_ns);
}

void acquire_token(struct thread *thread) {
    if (UNLIKELY(local.watched_guests)) {
        look_after_guests();
    }
    struct group *group = this_group();
    bool is_overdue = UNLIKELY(LOAD(group->attention) == ATTENTION_WAITER) && group->last_thread == thread->identity &&
                      LOAD(group->waiters) && LOAD(group->state) == GROUP_EXACT;
    stop_if_process_is_dying(thread);
    if (is_overdue || !try_to_run(thread, group)) {
        wait_to_run(thread, group, is_overdue);
    }
    enter_run(thread);
}

RARE void rejoin(struct thread *thread) {
    end_lone_run(thread);
    acquire_token(thread);
}

RARE void end_unknown_call(struct thread *thread) {
    if (thread->mode == MODE_HOLDER) {
        __atomic_store_n(&thread->activity, ACTIVITY_NONE, __ATOMIC_SEQ_CST);
        return;
    }
    /* It stays marked while it waits, so the group cannot become exact before the call is logged. */
    acquire_token(thread);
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
