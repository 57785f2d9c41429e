/* How a thread joins the recording. */
#include "tasks/tasks.h"
#include "log/log.h"
#include "resume/resume.h"
#include "signals/signals.h"
#include "token/token.h"
#include <linux/prctl.h>

/* Clone, fork and exec all undo this. */
void hook_thread(struct thread *thread) {
    const struct alternate_stack stack = {.base = thread->stack_top, .size = THREAD_SIGNAL_STACK_BYTES};
    thread->tid = (u32)kernel(gettid);
    thread->identity = this_process()->serial << 32 | thread->tid;
    thread->group = this_group();
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    thread->mask_is_stale = true;
    kernel(sigaltstack, &stack, 0);
    kernel(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, TEXT_START, TEXT_BYTES, &thread->dispatch_selector);
    start_ticks(thread);
    if (UNLIKELY(settings.chaos.is_on)) {
        join_chaos(thread);
    }
}

/* For a thread that the recording already knows, and that counts among the runners until it is ready to wait. */
void run_new_thread(struct thread *thread) {
    thread->is_visible = true;
    save_context(thread);
    ADD(local.runners, -1U);
    stop_running_free(thread, thread->group, ACTIVITY_NONE);
    acquire_token(thread);
    resume_program(thread);
}

void announce_thread(struct thread *thread) {
    thread->is_visible = true;
    log_context(thread, EVENT_THREAD_START);
}

NORETURN void on_new_thread(struct thread *thread) {
    hook_thread(thread);
    if (thread->clears_handlers) {
        clear_handlers(thread);
    }
    acquire_token(thread);
    announce_thread(thread);
    if (thread->set_tid_address && write_program(thread->set_tid_address, &thread->tid, sizeof thread->tid)) {
        log_memory(thread, thread->set_tid_address, sizeof thread->tid);
        thread->had_thread_id = true;
    }
    resume_program(thread);
}
