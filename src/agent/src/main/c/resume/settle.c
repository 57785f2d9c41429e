/* Between an event and the next instruction of the program. */
#include "resume/resume.h"
#include "async/async.h"
#include "log/log.h"
#include "memory/inspection.h"
#include "pages/pages.h"
#include "signals/signals.h"
#include "token/token.h"

/* The conditions of settle, in one test. */
bool is_settled(const struct thread *thread) {
    const struct group *group = thread->group;
    u32 of_thread = (thread->mode ^ MODE_HOLDER) | thread->probed_line_count | thread->interrupted |
                    thread->mask_is_stale | thread->restores_mask | thread->had_company | !!thread->program_gs;
    u32 of_process = (local.has_unscanned_code ^ thread->traps_unscanned_code) | local.wants_tracker |
                     LOAD(local.is_leaving) | views.is_guarded | rings.count | inspected.offer_count;
    u32 of_group = LOAD(group->attention) | (LOAD(group->state) ^ GROUP_EXACT) | LOAD(group->parallel.is_on);
    return !(of_thread | of_process | of_group) && group == this_group();
}

/* Does whatever waited for an event. The stream already shows the thread at exactly these registers. */
OUT_OF_LINE void settle(struct thread *thread) {
    thread->is_at_call = false;
    if (UNLIKELY(thread->probed_line_count)) {
        log_probed_lines(thread);
    }
    if (UNLIKELY(thread->mode == MODE_ALONE)) {
        rejoin(thread);
    }
    if (UNLIKELY(must_give_way(thread)) && !LOAD(local.is_leaving)) {
        /* A checkpoint must know of the buffers that were provided since the last call. */
        follow_rings(thread, false);
        yield_token(thread);
    }
    if (UNLIKELY(local.wants_tracker)) {
        introduce_process(thread);
    }
    if (UNLIKELY(inspected.offer_count)) {
        take_offered_code(thread);
    }
    if (UNLIKELY(inspected.count) && thread->mode != MODE_HOLDER) {
        release_all_code();
    }
    if (UNLIKELY(thread->program_gs)) {
        take_vectors(thread);
    }
    bool needs_traps = local.has_unscanned_code && thread->mode == MODE_HOLDER;
    if (UNLIKELY(needs_traps != thread->traps_unscanned_code)) {
        set_instruction_traps(thread, needs_traps);
    }
    if (UNLIKELY(thread->interrupted | thread->mask_is_stale | thread->restores_mask)) {
        deliver_waiting_signals(thread);
    }
    if (UNLIKELY(LOAD(rings.count))) {
        follow_rings(thread, true);
    }
    if (UNLIKELY(LOAD(thread->group->parallel.is_on) | views.is_guarded | thread->had_company)) {
        if (UNLIKELY(settings.chaos.is_on) && !LOAD(local.is_leaving)) {
            return hold_if_chosen(thread) ? settle(thread) : begin_chaotic_steps(thread);
        }
        plan_next_run(thread);
    }
    if (UNLIKELY(LOAD(local.is_leaving)) && !thread->is_guest && let_go_of_rings(thread)) {
        leave_agent(thread);
    }
}

void resume_program(struct thread *thread) {
    settle(thread);
    load_vectors(thread);
    resume_registers(&thread->registers);
}

void finish_instruction(struct thread *thread, const struct instruction_event *event) {
    log_instruction(thread, event->words, event->word_count);
    log_memory(thread, event->written_address, event->written_bytes);
    resume_program(thread);
}
