/* The one signal handler that the kernel knows. */
#include "entry/entry.h"
#include "async/async.h"
#include "log/log.h"
#include "resume/resume.h"
#include "signals/signals.h"
#include "token/token.h"
#include <linux/prctl.h>

static bool is_between(u64 address, const char *start, const char *end) {
    return address >= (u64)start && address < (u64)end;
}

static bool is_in_agent(const struct thread *thread, u64 pc) {
    return (pc >= TEXT_START && pc < DATA_START) || thread->dispatch_selector == SYSCALL_DISPATCH_FILTER_ALLOW;
}

/* The call works, and no event shows it. It may block, and must not keep its group from checkpoints meanwhile. */
static NORETURN void on_foreign_call(struct thread *thread, struct ucontext *context) {
    if (thread->mode != MODE_FREE) {
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
    capture_context(thread, context);
    if (thread->mode == MODE_ALONE) {
        rejoin(thread);
    }
    open_shared_memory(thread);
    begin_unknown_call(thread);
    make_foreign_call(&thread->registers);
    end_unknown_call(thread);
    resume_program(thread);
}

static void on_dispatch(struct thread *thread, const siginfo_t *info, struct ucontext *context) {
    if (info->si_arch == NATIVE_AUDIT_ARCH) {
        if (!enter_probe(thread, context)) {
            thread->was_trapped = true;
            set_context_pc(context, SYSCALL_ENTRY);
        }
        return;
    }
    on_foreign_call(thread, context);
}

/* Replay has neither protection keys nor guard regions, which fault like a hole although they are mapped. */
static bool is_fault_of_kernel_setting(const siginfo_t *info) {
    return info->si_signo == SIGSEGV &&
           (info->si_code == SEGV_PKUERR || (info->si_code == SEGV_MAPERR && is_page_mapped((u64)info->si_addr)));
}

static NORETURN void on_fault(struct thread *thread, siginfo_t *info, struct ucontext *context) {
    u64 pc = context_pc(context);
    if (thread->is_stepping) {
        thread->is_stepping = false;
        end_single_step(context);
    }
    capture_context(thread, context);
    if (pc >= STEP_PAD && pc <= STEP_PAD + STEP_PAD_BYTES) {
        if (info->si_signo == SIGTRAP) {
            set_pc(&thread->registers, thread->step_return);
            preempt(thread);
        }
        set_pc(&thread->registers, thread->step_origin);
        if ((u64)info->si_addr == pc) {
            info->si_addr = (void *)thread->step_origin;
        }
    }
    thread->entries++;
    if (is_guard_fault(info, context)) {
        on_touch(thread, (u64)info->si_addr, faulting_access(context) == PROT_WRITE);
    }
    note_run_end(thread, RUN_ENDS_AT_CALL);
    struct instruction_event event;
    enum emulation emulation = emulate_instruction(thread, info, &event);
    if (emulation == EMULATED) {
        log_instruction(thread, event.words, event.word_count);
        log_memory(thread, event.written_address, event.written_bytes);
    } else {
        bool recurs = emulation != EMULATED_FAULT && !is_fault_of_kernel_setting(info);
        deliver_fault(thread, info, recurs ? SIGNAL_FAULT : SIGNAL_EMULATED_FAULT);
    }
    resume_program(thread);
}

static void on_fault_in_agent(int number, struct ucontext *context) {
    if (is_between(context_pc(context), guarded_start, guarded_end)) {
        set_context_pc(context, (u64)guarded_failure);
        return;
    }
    /* The instruction faults again, and the core dump shows where. */
    const struct signal_action fatal = {0};
    kernel(rt_sigaction, number, &fatal, 0, sizeof fatal.mask);
}

/* A sample of who runs the program's code, and of the agent's work on its shared pages. */
static void count_tick(const struct thread *thread, bool is_in_program) {
    struct parallel *parallel = &thread->group->parallel;
    if ((is_in_program || !thread->is_at_call) && (thread->mode == MODE_HOLDER || thread->mode == MODE_ALONE)) {
        ADD(*(thread->mode == MODE_ALONE ? &parallel->lone_ticks : &parallel->held_ticks), 1);
    }
}

/* A tick or a kick. */
static void on_own_signal(struct thread *thread, const siginfo_t *info, struct ucontext *context, bool is_in_program) {
    u64 pc = context_pc(context);
    if (!is_tick(info)) {
        thread->had_needless_signal = true;
        interrupt_call(thread, context);
    } else if (!is_in_program && thread->is_at_call && call_number(&thread->registers) == __NR_io_uring_enter) {
        /* This call does inside the kernel the work that others leave for their return, and so meets ticks. */
        thread->had_needless_signal = true;
    }
    count_tick(thread, is_in_program);
    if (thread->is_stepping) {
        return;
    }
    if (pc == STEP_PAD && LOAD(thread->group->state) != GROUP_EXACT) {
        /* A long string instruction need not be finished any more, and goes on in its own place. */
        capture_context(thread, context);
        set_pc(&thread->registers, thread->step_origin);
        resume_program(thread);
    }
    /* No checkpoint can begin half-way through a clock read, so such a thread is left for a later tick. */
    if (is_in_program && pc - local.native_vdso >= local.native_vdso_bytes && tick_needs_context(thread, pc)) {
        capture_context(thread, context);
        on_tick(thread);
    }
}

void on_signal(int number, siginfo_t *info, struct ucontext *context) {
    struct thread *thread = this_thread();
    if (!thread) {
        return;
    }
    u64 pc = context_pc(context);
    bool is_in_pad = pc >= STEP_PAD && pc <= STEP_PAD + STEP_PAD_BYTES;
    bool is_in_program = !is_in_agent(thread, pc);
    if (number == SIGSYS && info->si_code == SYS_USER_DISPATCH) {
        return on_dispatch(thread, info, context);
    }
    if (number == SIGSYS && info->si_code == SYS_SECCOMP && thread->expects_seccomp_trap) {
        return;
    }
    if (number == SIGTRAP && info->si_code == TRAP_TRACE && thread->probe_trampoline) {
        return step_through_probe(thread, context);
    }
    if (number == SIGTRAP && info->si_code == TRAP_TRACE && thread->is_stepping) {
        return (settings.chaos.is_on ? on_chaotic_step : end_step)(thread, context, is_in_program);
    }
    if (is_guard_fault(info, context) && !(thread->mode == MODE_ALONE && (is_in_program || is_in_pad))) {
        return let_access_through(thread, (u64)info->si_addr);
    }
    if (is_kick(info) || is_tick(info)) {
        return on_own_signal(thread, info, context, is_in_program);
    }
    if (number == SIGSEGV && is_in_program && (info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR) &&
        was_ring_moving(thread)) {
        return;
    }
    /* A seccomp trap answers a call that the agent made for the program, so it comes after that call's event. */
    if (SIGNAL_BIT(number) & FAULT_SIGNALS && info->si_code > 0 && number != SIGSYS) {
        if (is_in_program || is_in_pad) {
            on_fault(thread, info, context);
        }
        return on_fault_in_agent(number, context);
    }
    hold_signal(thread, info, context);
    if (is_in_program && thread->mode == MODE_FREE) {
        capture_context(thread, context);
        resume_program(thread);
    }
}
