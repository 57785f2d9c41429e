/* The faults and single steps by which generated code is inspected (see memory/inspection.h). */
#include "entry/entry.h"
#include "memory/inspection.h"
#include "pages/pages.h"
#include "resume/resume.h"

/* Returns if the instruction would fault, and leaves that to the processor. */
static void emulate_find(struct thread *thread, struct ucontext *context) {
    struct instruction_event event;
    capture_context(thread, context);
    if (emulate_unchanged_instruction(thread, &event)) {
        close_stepped_pages(thread);
        reward_find();
        thread->entries++;
        note_run_end(thread, RUN_ENDS_AT_CALL);
        finish_instruction(thread, &event);
    }
}

static void release_stepped_code(struct thread *thread) {
    thread->inspected_step.pc = 0;
    release_code(thread->inspected_step.start, 1);
}

/* The thread's trap flag is the program's own here. */
static void take_step(struct thread *thread, struct ucontext *context) {
    struct inspected_step *step = &thread->inspected_step;
    /* A touch of a guarded page must be the program's own. */
    if (step->goes_on && context_pc(context) >= step->start && thread->mode == MODE_HOLDER && !views.is_guarded) {
        execute_plain_moves(context, step->start, step->end);
        if (context_pc(context) < step->start || context_pc(context) >= step->end) {
            return close_stepped_pages(thread);
        }
    }
    step->pc = context_pc(context);
    if (is_outside_instruction(step->pc)) {
        emulate_find(thread, context);
    }
    step->manner = begin_hidden_step(context);
    if (step->manner == HIDDEN_STEP_IMPOSSIBLE) {
        release_stepped_code(thread);
    }
}

RARE bool on_inspection_fault(struct thread *thread, u64 address, struct ucontext *context) {
    u32 access = faulting_access(context);
    enum code_access verdict =
        access == PROT_READ ? ACCESS_IS_FORBIDDEN : allow_code_access(thread, address, access, context_pc(context));
    if (verdict == ACCESS_TAKES_STEP) {
        if (thread->is_stepping) {
            end_step(thread, context, false);
        }
        take_step(thread, context);
    }
    return verdict != ACCESS_IS_FORBIDDEN;
}

RARE bool end_inspected_step(struct thread *thread, const siginfo_t *info, struct ucontext *context) {
    const struct inspected_step *step = &thread->inspected_step;
    bool is_done = info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE && step->manner != HIDDEN_STEP_TRAPS_ITSELF;
    end_hidden_step(context, step->manner, is_done);
    if (is_done && may_step_on(thread, context_pc(context))) {
        take_step(thread, context);
    } else {
        close_stepped_pages(thread);
    }
    return is_done;
}
