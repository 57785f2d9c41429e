/* How long the agent waits for the recorder. */
#include "requests/requests.h"
#include <linux/futex.h>

/* The last checkpoint is what the recording is for, so it outlasts a large heap and the recorder's own collector. */
#define FINAL_DEADLINE_NS (3 * SECOND_NS)
#define FINAL_SILENCE_NS (400 * MILLISECOND_NS)
#define LONGEST_QUEUE_NS (400 * MILLISECOND_NS)

/* Moving a sleeper to where it is counts it without waking it. A thread that is stopped, frozen or dead has left. */
bool is_recorder_away(void) {
    return kernel(futex, &arena.presence, FUTEX_REQUEUE, 0, 1, &arena.presence) == 0;
}

static void begin_waiting(struct patience *patience) {
    patience->has_begun = true;
    patience->progress = LOAD(arena.progress);
    patience->steps = LOAD(arena.steps);
    bool is_slow = settings.sums_waits && is_recorder_slow();
    bool is_final = patience->request == REQUEST_FINAL_CHECKPOINT;
    patience->insists = is_final && !settings.waits_for_recorder && !is_slow;
    /* The ptrace stops that follow an exec have no deadline. */
    patience->allowed_ns = is_slow && patience->request == REQUEST_EXEC ? 0
                           : settings.sums_waits && !is_final           ? stall_allowance_ns()
                                                                        : settings.deadline_ns;
}

/* A recorder in one long step shows progress only when its pulse is taken. */
static void look_for_progress(struct patience *patience) {
    u64 unjudged_ns = patience->waited_ns - patience->judged_ns;
    if (unjudged_ns < RECORDER_POLL_NS) {
        return;
    }
    u32 progress = LOAD(arena.progress);
    bool was_late = patience->is_late;
    patience->is_late = progress == patience->progress;
    if (patience->is_late) {
        patience->late_spells += !was_late;
        patience->late_ns += unjudged_ns;
    }
    if (settings.sums_waits) {
        enter_wait(unjudged_ns, patience->is_late);
    }
    if (patience->steps != LOAD(arena.steps)) {
        patience->steps = LOAD(arena.steps);
        patience->step_seen_ns = patience->waited_ns;
    }
    patience->progress = progress;
    patience->judged_ns = patience->waited_ns;
    wake_sleepers(&arena.pulse, 1);
}

static u64 silent_for_ns(struct patience *patience) {
    u64 heartbeat = LOAD(arena.heartbeat);
    if (heartbeat != patience->heartbeat) {
        patience->heartbeat = heartbeat;
        patience->heartbeat_seen_ns = patience->waited_ns;
    }
    return patience->waited_ns - patience->heartbeat_seen_ns;
}

static bool is_known_silent(u64 heartbeat) {
    return local.silent_heartbeat == heartbeat + 1 || LOAD(arena.silent_heartbeat) == heartbeat + 1;
}

static bool was_mostly_late(const struct patience *patience) {
    return patience->late_ns > patience->waited_ns / 3 * 2;
}

/* Whether the wait is long only because the recorder has many others to answer. */
static bool is_in_moving_queue(const struct patience *patience) {
    return !was_mostly_late(patience) && patience->waited_ns - patience->step_seen_ns <= settings.deadline_ns;
}

/* Without any other answer, the process is still observed. */
static bool decides_whether_recorded(enum request request) {
    return request == REQUEST_EXEC || request == REQUEST_HELLO;
}

static bool has_run_out(const struct patience *patience, u64 silent_ns) {
    if (settings.waits_for_recorder) {
        return silent_ns > settings.silence_ns;
    }
    if (patience->insists) {
        bool is_slow = settings.sums_waits && !LOAD(local.final_extension_ns) && patience->late_spells > 1 &&
                       was_mostly_late(patience) && patience->waited_ns > settings.deadline_ns;
        return is_slow || silent_ns > MAX(settings.silence_ns, (u64)FINAL_SILENCE_NS) ||
               patience->waited_ns > MAX(settings.deadline_ns, (u64)FINAL_DEADLINE_NS) + LOAD(local.final_extension_ns);
    }
    if (patience->deadline_ns) {
        return patience->waited_ns > MAX(settings.deadline_ns, patience->deadline_ns);
    }
    bool keeps_place = decides_whether_recorded(patience->request) && is_in_moving_queue(patience) &&
                       patience->waited_ns <= LONGEST_QUEUE_NS;
    return silent_ns > settings.silence_ns || (patience->waited_ns > patience->allowed_ns && !keeps_place);
}

/* Until the heartbeat moves again, or the account allows it, nobody in this process or its children waits. */
static void remember_failure(const struct patience *patience, u64 silent_ns) {
    if (settings.sums_waits) {
        if (!is_in_moving_queue(patience)) {
            overdraw_stalls(was_mostly_late(patience));
        }
        return;
    }
    local.silent_heartbeat = patience->heartbeat + 1;
    /* Otherwise each child of a parent that never asks would have to find out for itself. */
    if (silent_ns > settings.silence_ns / 2) {
        STORE(arena.silent_heartbeat, patience->heartbeat + 1);
    }
}

bool keeps_waiting_for_recorder(struct patience *patience) {
    if (!patience->has_begun) {
        begin_waiting(patience);
    }
    /* Once the recorder has taken a crash on, it is worth waiting for however busy the machine is. */
    bool is_taken_on = patience->request == REQUEST_FINAL_CHECKPOINT && LOAD(local.final_extension_ns);
    patience->insists |= is_taken_on;
    look_for_progress(patience);
    u64 silent_ns = silent_for_ns(patience);
    if (LOAD(local.code_is_changing)) {
        if (patience->waited_ns <= settings.deadline_ns) {
            return true;
        }
        STORE(local.code_is_changing, 0);
    }
    /* A terminal stops a recorded command together with its recorder, and both go on. */
    if (!settings.waits_for_recorder && !is_taken_on && is_recorder_away()) {
        return false;
    }
    if (!patience->insists && !patience->deadline_ns &&
        (!patience->allowed_ns || is_known_silent(patience->heartbeat))) {
        return false;
    }
    if (has_run_out(patience, silent_ns)) {
        remember_failure(patience, silent_ns);
        return false;
    }
    return true;
}
