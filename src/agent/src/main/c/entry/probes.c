/*
 * The kernel's uprobes, as bpftrace and profilers set them. A return probe replaces a function's return address with
 * that of a trampoline, and an optimized probe calls one. The trampolines make a system call that works only from
 * there, so the thread is stepped through them with dispatch off.
 *
 * The recording shows the program without its probes (see dev.forensics.record.probe). Replay never enters a
 * trampoline, so what one has pushed is logged at the next event. Only a return address that a checkpoint has seen
 * replaced is so in replay too, and that return is an event.
 */
#include "entry/entry.h"
#include "log/log.h"
#include "resume/resume.h"
#include <linux/prctl.h>

bool enter_probe(struct thread *thread, struct ucontext *context) {
    struct probe_hit hit;
    if (!begin_probe_steps(context, &hit)) {
        return false;
    }
    thread->probe_trampoline = hit.trampoline;
    if (hit.is_return) {
        local.return_trampoline = hit.trampoline;
    }
    if (thread->mode != MODE_FREE) {
        note_probed_line(thread, hit.first_pushed);
        note_probed_line(thread, hit.last_pushed);
    }
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    return true;
}

static bool forget_replaced_return(struct thread *thread, u64 slot) {
    for (u32 i = 0; i < thread->replaced_return_count; i++) {
        if (thread->replaced_returns[i] == slot) {
            thread->replaced_returns[i] = thread->replaced_returns[--thread->replaced_return_count];
            return true;
        }
    }
    return false;
}

void step_through_probe(struct thread *thread, struct ucontext *context) {
    u64 trampoline = thread->probe_trampoline;
    if (!end_probe_steps(context, trampoline)) {
        return;
    }
    thread->probe_trampoline = 0;
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    if (trampoline != local.return_trampoline || !forget_replaced_return(thread, popped_return_slot(context))) {
        return;
    }
    capture_context(thread, context);
    thread->entries++;
    const u64 words[] = {INSTRUCTION_PROBE_RETURN, trampoline, 0, 0};
    log_instruction(thread, words, COUNT_OF(words));
    log_context(thread, EVENT_REGISTERS);
    resume_program(thread);
}
