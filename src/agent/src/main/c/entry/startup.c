/* The first thing that an injected thread does. */
#include "entry/entry.h"
#include "log/log.h"
#include "signals/signals.h"
#include "tasks/tasks.h"
#include <linux/prctl.h>

static u32 hooked_threads;

/* No thread runs program code from here on until all have the agent's stacks and the handlers are replaced. */
static void take_over_signals(struct thread *thread) {
    ADD(local.runners, 1);
    if (ADD(hooked_threads, 1) == local.live_threads) {
        local.is_init = own_pid() == 1;
        local.program_break = (u64)kernel(brk, 0);
        this_process()->pid = own_pid();
        adopt_actions(thread, on_signal);
        make_room(0);
        if (local.locks_future) {
            unlock_own_memory();
        }
        local.wants_tracker = 1;
        introduce_process(thread);
        STORE(local.handlers_installed, 1);
        wake_sleepers(&local.handlers_installed, MAX_THREADS);
    }
    while (!LOAD(local.handlers_installed)) {
        sleep_on(&local.handlers_installed, 0, SECOND_NS);
    }
}

NORETURN void on_injected_thread(struct thread *thread) {
    end_alignment_checks();
    if (!LOAD(local.may_start)) {
        /* The recorder died half-way. */
        forget_this_thread();
        set_real_mask(thread->mask);
        resume_registers(&thread->registers);
    }
    thread->self = thread;
    thread->stack_top = (u64)thread + THREAD_STACK_TOP;
    thread->actions = local.actions;
    take_vectors(thread);
    thread->is_visible = true;
    adopt_rseq(thread);
    kernel(sigaltstack, 0, &thread->alternate_stack);
    kernel(prctl, PR_GET_TID_ADDRESS, &thread->clear_tid_address);
    adopt_instruction_traps(thread);
    hook_thread(thread);
    take_over_signals(thread);
    run_new_thread(thread);
}
