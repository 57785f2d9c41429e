/* The trap after each instruction of a thread that chaos steps (see resume/chaos.c). */
#include "entry/entry.h"
#include "log/log.h"
#include "resume/resume.h"

RARE void on_chaotic_step(struct thread *thread, struct ucontext *context, bool is_in_program) {
    enum step_verdict verdict = is_in_program ? judge_chaotic_step(thread, context_pc(context)) : STOP_STEPPING;
    if (verdict == STEP_ON) {
        return;
    }
    thread->is_stepping = false;
    end_single_step(context);
    if (verdict == PREEMPT_HERE) {
        capture_context(thread, context);
        if (local.wants_tracker) {
            introduce_process(thread);
        }
        preempt(thread);
    }
}
