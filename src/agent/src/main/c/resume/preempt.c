/*
 * Stopping a thread that makes no calls.
 *
 * Each thread has a timer on its own CPU time. The kernel delivers such a signal on the way back to user code, so it
 * never interrupts a call, and exec removes the timer. If a whole tick passes without an event while something waits,
 * the recorder first looks at the memory that was written lately, and one tick later takes the thread's fingerprint,
 * from which replay finds the same moment.
 */
#include "resume/resume.h"
#include "async/async.h"
#include "log/log.h"
#include "pages/pages.h"
#include "requests/requests.h"
#include "signals/signals.h"
#include "token/token.h"

/* A lone runner whose group has joined another goes there at once, and comes in by a checkpoint. */
static bool is_recording(const struct thread *thread) {
    return (thread->mode == MODE_HOLDER || (thread->mode == MODE_ALONE && thread->group == this_group())) &&
           LOAD(thread->group->state) == GROUP_EXACT && !LOAD(local.is_leaving);
}

/*
 * A thread may spin on a word in a mirror, which only an event refreshes. But most mirrors go stale through a word that
 * it does not read. So only one that stays in a small loop is stopped at once.
 */
static bool may_spin_on_mirror(const struct thread *thread, u64 pc) {
    enum { SMALL_LOOP_BYTES = 128, MOST_STALE_TICKS = 16 };
    static u64 last_pc;
    bool is_in_small_loop = MAX(pc, last_pc) - MIN(pc, last_pc) < SMALL_LOOP_BYTES;
    last_pc = pc;
    return (is_in_small_loop || thread->quiet_ticks >= MOST_STALE_TICKS) && has_stale_mirror();
}

static bool is_awaited(const struct thread *thread, u64 pc) {
    const struct group *group = thread->group;
    if (thread->mode == MODE_HOLDER) {
        return LOAD(group->attention);
    }
    return may_spin_on_mirror(thread, pc) || LOAD(group->attention) & ATTENTION_RECORDER ||
           LOAD(group->parallel.recalls);
}

bool tick_needs_context(struct thread *thread, u64 pc) {
    if (!is_recording(thread)) {
        return thread->interrupted || thread->mode != MODE_FREE || must_give_way(thread) || LOAD(local.is_leaving) ||
               LOAD(rings.shadows);
    }
    bool is_wanted = is_awaited(thread, pc) || thread->interrupted;
    if (thread->entries != thread->entries_at_tick) {
        thread->entries_at_tick = thread->entries;
        thread->quiet_ticks = 0;
        thread->is_preempt_prepared = false;
        return false;
    }
    thread->quiet_ticks++;
    if (LOAD(thread->group->parallel.is_on)) {
        note_tick_in_run(thread);
    }
    return (is_wanted || has_unseen_completions()) && thread->quiet_ticks > local.preempt_rest_ticks;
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
    follow_rings(thread, false);
    enum answer answer = ask_recorder(thread, REQUEST_PREEMPT, thread->chaos.is_due, 0, 0);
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
    note_run_end(thread, RUN_ENDS_AT_TICK);
    resume_program(thread);
}

void on_tick(struct thread *thread) {
    /* Replay's memory lacks what a uprobe has pushed, so no fingerprint would match. */
    if (thread->probed_line_count && thread->mode != MODE_FREE) {
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
    if (!is_recording(thread)) {
        note_run_end(thread, RUN_ENDS_AT_TICK);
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
