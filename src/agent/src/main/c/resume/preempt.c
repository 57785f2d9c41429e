/*
 * Stopping a thread that makes no calls.
 *
 * Each thread has a timer on its own CPU time. The kernel delivers such a signal on the way back to user code, so it
 * never interrupts a call, and exec removes the timer. If a whole tick passes without an event while something waits,
 * the recorder first looks at the memory that was written lately, and one tick later takes the thread's fingerprint,
 * from which replay finds the same moment.
 */
#include "resume/resume.h"
#include "log/log.h"
#include "requests/requests.h"
#include "signals/signals.h"
#include "token/token.h"

static bool is_recording(const struct thread *thread) {
    return thread->mode == MODE_HOLDER && LOAD(thread->group->state) == GROUP_EXACT && !LOAD(local.is_leaving);
}

bool tick_needs_context(struct thread *thread) {
    if (!is_recording(thread)) {
        return thread->interrupted || thread->mode == MODE_HOLDER || must_give_way(thread) || LOAD(local.is_leaving);
    }
    if (thread->entries != thread->entries_at_tick) {
        thread->entries_at_tick = thread->entries;
        thread->quiet_ticks = 0;
        thread->is_preempt_prepared = false;
        return false;
    }
    thread->quiet_ticks++;
    return (thread->interrupted || LOAD(thread->group->attention)) && thread->quiet_ticks > local.preempt_rest_ticks;
}

/* Goes back with no event, so nothing may be settled: the stream does not know this moment. */
static NORETURN void resume_unnoticed(struct thread *thread) {
    thread->mask_is_stale = false;
    if (!apply_mask(thread->mask & ~RESERVED_SIGNALS)) {
        thread->mask_is_stale = true;
        set_real_mask(~RESERVED_SIGNALS);
    }
    load_vectors(thread);
    resume_registers(&thread->registers);
}

void preempt(struct thread *thread) {
    enum answer answer = ask_recorder(thread, REQUEST_PREEMPT, 0, 0, 0);
    if (answer == ANSWER_STEP) {
        thread->step_origin = pc_of(&thread->registers);
        thread->step_return = pc_of(&thread->registers) + thread->answer_value;
        set_pc(&thread->registers, STEP_PAD);
        resume_unnoticed(thread);
    }
    if (answer == ANSWER_REFUSED) {
        resume_unnoticed(thread);
    }
    if (answer == ANSWER_DONE) {
        local.preempt_rest_ticks = (u32)MIN(thread->answer_value, 8UL);
    }
    thread->quiet_ticks = 0;
    thread->is_preempt_prepared = false;
    resume_program(thread);
}

void on_tick(struct thread *thread) {
    /* Replay's memory lacks what a uprobe has pushed, so no fingerprint would match. */
    if (thread->probed_line_count && thread->mode == MODE_HOLDER) {
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
    if (!is_recording(thread)) {
        resume_program(thread);
    }
    if (thread->is_preempt_prepared) {
        preempt(thread);
    }
    if (local.wants_tracker) {
        introduce_process(thread);
    }
    thread->is_preempt_prepared = true;
    if (ask_recorder(thread, REQUEST_PREPARE_PREEMPT, 0, 0, 0) == ANSWER_NONE && !is_recording(thread)) {
        resume_program(thread);
    }
    resume_unnoticed(thread);
}
