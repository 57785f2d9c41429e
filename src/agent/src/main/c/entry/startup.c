/* The first thing that an injected thread does. */
#include "core/footprint.h"
#include "signals/signals.h"
#include <linux/prctl.h>

#define RSEQ_FLAG_UNREGISTER 1
#define RSEQ_CPU_UNKNOWN 0xffffffff

struct agent_data agent_data __attribute__((section(".exported"))) = {.version = AGENT_VERSION};
struct process unlisted_process;
struct group unlisted_group = {.state = GROUP_GAP};

static u32 hooked_threads;

/* No thread runs program code from here on until all have the agent's stacks and the handlers are replaced. */
static void take_over_signals(struct thread *thread) {
    ADD(local.runners, 1);
    if (ADD(hooked_threads, 1) == local.live_threads) {
        local.is_init = own_pid() == 1;
        local.program_break = (u64)kernel(brk, 0);
        this_process()->pid = own_pid();
        adopt_actions(thread);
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
    u32 tsc_mode = PR_TSC_ENABLE;
    if (!LOAD(local.may_start)) {
        /* The recorder died half-way. */
        __asm__ volatile("wrgsbase %0" ::"r"(0UL));
        set_real_mask(thread->mask);
        resume_registers(&thread->registers);
    }
    thread->self = thread;
    thread->stack_top = (u64)thread + THREAD_STACK_TOP;
    thread->actions = local.actions;
    take_vectors(thread);
    thread->is_visible = true;
    if (thread->rseq_address) {
        kernel(rseq, thread->rseq_address, thread->rseq_bytes, RSEQ_FLAG_UNREGISTER, thread->rseq_signature);
        STORE(local.had_rseq, 1);
    }
    kernel(sigaltstack, 0, &thread->alternate_stack);
    kernel(prctl, PR_GET_TID_ADDRESS, &thread->clear_tid_address);
    kernel(prctl, PR_GET_TSC, &tsc_mode);
    thread->program_traps_tsc = tsc_mode == PR_TSC_SIGSEGV;
    hook_thread(thread);
    take_over_signals(thread);
    run_new_thread(thread);
}

/*
 * glibc decides in the parent whether a new thread registers for rseq, and aborts if that first call fails. A thread
 * that was on its way at the attach is therefore treated like the others: as registered, and at once unregistered.
 */
RARE void refuse_call(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    const u32 unregistered[] = {0, RSEQ_CPU_UNKNOWN};
    if (call->number != __NR_rseq || !LOAD(local.had_rseq) || thread->entries != 1 || thread->rseq_address || a[2]) {
        return finish_call(thread, call, -call->row->error);
    }
    thread->rseq_address = a[0];
    thread->rseq_bytes = (u32)a[1];
    thread->rseq_signature = (u32)a[3];
    finish_with_output(thread, call, a[0], unregistered, sizeof unregistered);
}
