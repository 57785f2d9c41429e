/* Keeping the program's registers, and the way back to it. */
#include "entry/probes.h"
#include "signals/signals.h"

/* Completes the copy of the program's state, so that the recorder can read it. */
void save_context(struct thread *thread) {
    if (thread->vectors != VECTORS_IN_CPU) {
        return;
    }
    u32 low = (u32)settings.xsave_mask, high = (u32)(settings.xsave_mask >> 32);
    if (settings.has_xsaveopt) {
        __asm__ volatile("xsaveopt64 %0" : "+m"(thread->xsave) : "a"(low), "d"(high));
    } else {
        __asm__ volatile("xsave64 %0" : "+m"(thread->xsave) : "a"(low), "d"(high));
    }
    __asm__ volatile("rdfsbase %0" : "=r"(thread->registers.fs));
    thread->vectors = VECTORS_COPIED;
}

/* From here on the block alone counts, and any register in it may be changed. */
void take_vectors(struct thread *thread) {
    save_context(thread);
    thread->vectors = VECTORS_IN_BLOCK;
}

void load_vectors(struct thread *thread) {
    __asm__ volatile("xrstor64 %0" ::"m"(thread->xsave), "a"((u32)settings.xsave_mask),
                     "d"((u32)(settings.xsave_mask >> 32)));
}

static bool must_give_way(const struct thread *thread) {
    const struct group *group = thread->group;
    if (thread->mode == MODE_HOLDER) {
        return LOAD(group->attention) || LOAD(group->state) != GROUP_RECORDING || group != this_group();
    }
    return !may_run_free(group) || LOAD(local.must_leave);
}

/* Does whatever waited for an event. The stream already shows the thread at exactly these registers. */
void settle(struct thread *thread) {
    thread->is_at_call = false;
    if (UNLIKELY(thread->probed_line_count)) {
        log_probed_lines(thread);
    }
    if (UNLIKELY(must_give_way(thread)) && !LOAD(local.is_leaving)) {
        yield_token(thread);
    }
    if (UNLIKELY(local.wants_tracker)) {
        introduce_process(thread);
    }
    if (UNLIKELY(local.has_unscanned_code != thread->traps_unscanned_code)) {
        set_instruction_traps(thread, true);
    }
    if (UNLIKELY(thread->interrupted | thread->mask_is_stale | thread->restores_mask)) {
        deliver_waiting_signals(thread);
    }
    if (UNLIKELY(LOAD(local.is_leaving)) && !thread->is_guest) {
        leave_agent(thread);
    }
}

void resume_program(struct thread *thread) {
    settle(thread);
    load_vectors(thread);
    resume_registers(&thread->registers);
}
