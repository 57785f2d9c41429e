/*
 * Running alone: without the token, and beside the rest of an exact group.
 *
 * A process that has closed its hot pages can see nothing that another changes. So it does not matter when it executes
 * its instructions, and the stream pretends that it did so at once. It leaves its slice open, frees the token, and
 * later adds to that slice the one event that ends the run: a call, a touch of a closed page, a fault or a preemption.
 * Then it waits for the token like any other thread. The stream stays one serial order, and replay plays it as ever.
 *
 * Lone runners read cold pages. So before the holder writes to one, or runs unguarded, it recalls them and waits.
 */
#include "token/token.h"
#include "log/log.h"
#include "pages/pages.h"

static struct group *lone_group;
static u32 slice_number;

/* Its hot pages are closed. False if it is still the holder. */
RARE bool go_alone(struct thread *thread) {
    struct group *group = thread->group;
    if (!leave_slice_open(thread)) {
        return false;
    }
    lone_group = group;
    slice_number = LOAD(group->slices);
    group->last_thread = group->last_thread_at_call = 0;
    group->parallel.runs++;
    STORE(group->handovers, group->handovers + 1);
    STORE(this_process()->runs_alone, 1);
    STORE(this_process()->counts_as_lone, 1);
    ADD(group->parallel.lone_runners, 1);
    STORE(thread->activity, ACTIVITY_KEEPS_PAGES_CLOSED);
    thread->mode = MODE_ALONE;
    free_token(group, RELEASE_AND_WAKE);
    return true;
}

/* The event that ends the run has been logged. The pages stay closed if the token comes soon. */
RARE void end_lone_run(struct thread *thread) {
    struct group *group = thread->group;
    thread->had_company |= LOAD(group->slices) != slice_number || LOAD(group->parallel.lone_runners) > 1;
    close_slice(thread);
    save_context(thread);
    thread->mode = MODE_PARKED;
    thread->is_rejoining = true;
    STORE(this_process()->runs_alone, 0);
}

/* Until now it has counted as a lone runner, because the recorder could have read a mirror for the real page. */
RARE void end_rejoining(struct thread *thread) {
    struct parallel *parallel = &lone_group->parallel;
    if (thread->mode == MODE_PARKED) {
        stop_keeping_pages_closed(lone_group);
    }
    thread->is_rejoining = false;
    SWAP_IF(thread->activity, ACTIVITY_KEEPS_PAGES_CLOSED, ACTIVITY_NONE);
    u32 runners;
    while ((runners = LOAD(parallel->lone_runners)) && !SWAP_IF(parallel->lone_runners, runners, runners - 1)) {
    }
    STORE(this_process()->counts_as_lone, 0);
    if (runners == 1 && LOAD(parallel->recalls) & RECALL_BY_HOLDER) {
        wake_sleepers(&parallel->lone_runners, 1);
    }
    if (LOAD(lone_group->attention) & ATTENTION_RECORDER || LOAD(parallel->recalls) & RECALL_BY_RECORDER) {
        ring_doorbell();
    }
}
