/*
 * A program that polls its ring and makes no call. Its shadow changes only at events, so each completion would cost it
 * a preemption, which takes several ticks. Once that has happened, the agent waits in its place after a submission.
 * Both are costs of exactness.
 */
#include "async/async.h"

/* A program that takes a completion so soon after a preemption has shown it was waiting for it. */
#define PROMPT_NS MILLISECOND_NS
#define LONGEST_WAIT_NS (2 * MILLISECOND_NS)

/* The waits that find nothing use up a preemption's credit in about the time that it has taken. */
enum { WAITS_PER_PREEMPTION = 256, COST_OF_VAIN_WAIT = 32 };

static struct {
    u64 withheld_ns; /* when a tick found something that the program has not been shown */
    u64 shown_ns, waited_ns;
    u32 waits_left;
} polling;

void note_completion_withheld(void) {
    if (!polling.withheld_ns) {
        polling.withheld_ns = kernel_monotonic_ns();
    }
}

void note_completions_shown(void) {
    if (UNLIKELY(polling.withheld_ns)) {
        polling.shown_ns = kernel_monotonic_ns();
        polling.waited_ns = polling.shown_ns - polling.withheld_ns;
        polling.withheld_ns = 0;
    }
}

void note_completion_taken(void) {
    if (UNLIKELY(polling.shown_ns)) {
        u64 now_ns = kernel_monotonic_ns();
        if (now_ns - polling.shown_ns < PROMPT_NS) {
            charge_delay(this_group(), polling.waited_ns, now_ns);
            polling.waits_left = WAITS_PER_PREEMPTION;
        }
        polling.shown_ns = 0;
    }
}

static bool has_completion_to_take(void) {
    bool has = false;
    FOR_EACH_RING(ring) {
        spin_lock(&ring->lock);
        const struct ring_view *view = main_view(ring);
        has |= view && view->real && LOAD(real_words(view)[RING_TAIL]) != LOAD(real_words(view)[RING_HEAD]);
        STORE(ring->lock, 0);
    }
    return has;
}

void poll_for_program(const struct thread *thread) {
    if (!polling.waits_left || !is_exact_holder(thread) || has_completion_to_take()) {
        return;
    }
    u64 began_ns = kernel_monotonic_ns(), now_ns;
    bool has_found;
    do {
        now_ns = kernel_monotonic_ns();
        has_found = has_completion_to_take();
    } while (!has_found && now_ns - began_ns < LONGEST_WAIT_NS && is_exact_holder(thread) && !thread->interrupted);
    polling.waits_left -= MIN(polling.waits_left, has_found ? 1U : (u32)COST_OF_VAIN_WAIT);
    charge_delay(thread->group, now_ns - began_ns, now_ns);
}
