/* The calls exit and exit_group. */
#include "tasks/tasks.h"
#include "calls/calls.h"
#include "endings/endings.h"
#include "signals/signals.h"
#include <linux/futex.h>

void exit_process(struct thread *thread, struct call *call) {
    set_real_mask(~FAULT_SIGNALS);
    finish_call(thread, call, 0);
    end_rseq(thread);
    end_process(thread, END_EXIT, (u8)call->arguments[0], false);
    pass_to_kernel(call);
}

void end_thread(struct thread *thread) {
    kernel(timer_delete, thread->timer);
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        drop_signal_timer(thread, number);
    }
    end_rseq(thread);
    release_robust_futexes(thread, thread->tid);
    clear_thread_id(thread, thread->clear_tid_address);
    /* Once the token is gone, the list may be freed and its memory reused. */
    kernel(set_robust_list, 0, sizeof(struct robust_list_head));
    thread->robust_list = NEEDS_NO_LOOK;
    kernel(set_tid_address, &thread->occupied);
    withdraw_thread(thread);
}

void exit_thread(struct thread *thread, struct call *call) {
    if (!apply_mask(~FAULT_SIGNALS)) {
        return restart_call(thread);
    }
    if (thread->is_guest || ADD(local.live_threads, -1U) == 0) {
        return exit_process(thread, call);
    }
    finish_call(thread, call, 0);
    end_thread(thread);
    pass_to_kernel(call);
}
