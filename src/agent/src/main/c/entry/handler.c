/* The one signal handler that the kernel knows. */
#include "entry/entry.h"
#include "async/async.h"
#include "log/log.h"
#include "memory/inspection.h"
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

/*
 * One that only asks is logged like an instruction, and the recorder finds what it has written. Any other works, and no
 * event shows it. It may block, and must not keep its group from checkpoints meanwhile.
 */
static NORETURN void on_foreign_call(struct thread *thread, struct ucontext *context) {
    struct instruction_event event;
    capture_context(thread, context);
    bool is_recorded = thread->mode == MODE_HOLDER && only_asks_kernel(&thread->registers);
    if (!is_recorded && thread->mode != MODE_FREE) {
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
    if (thread->mode == MODE_ALONE) {
        rejoin(thread);
    }
    release_all_code();
    open_shared_memory(thread);
    if (is_recorded) {
        thread->entries++;
        note_run_end(thread, RUN_ENDS_AT_CALL);
        ask_recorder(thread, REQUEST_BEFORE_UNKNOWN, 0, 0, 0);
    }
    begin_unknown_call(thread);
    make_foreign_call(&thread->registers, &event);
    end_unknown_call(thread);
    if (is_recorded) {
        log_instruction(thread, event.words, event.word_count);
        ask_recorder(thread, REQUEST_AFTER_UNKNOWN, 0, 0, 0);
    }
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
        finish_instruction(thread, &event);
    }
    if (emulation == EMULATED_ILLEGAL) {
        *info = (siginfo_t){.si_signo = SIGILL, .si_code = ILL_ILLOPN};
        info->si_addr = (void *)pc_of(&thread->registers);
    }
    bool recurs = emulation == NOT_EMULATED && !is_fault_of_kernel_setting(info);
    deliver_fault(thread, info, recurs ? SIGNAL_FAULT : SIGNAL_EMULATED_FAULT);
    resume_program(thread);
}

static void on_fault_in_agent(struct thread *thread, int number, struct ucontext *context) {
    if (is_between(context_pc(context), guarded_start, guarded_end)) {
        thread->agent_fault = (u32)number;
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

static void handle_signal(struct thread *thread, int number, siginfo_t *info, struct ucontext *context) {
    u64 pc = context_pc(context);
    bool is_in_pad = pc >= STEP_PAD && pc <= STEP_PAD + STEP_PAD_BYTES;
    bool is_in_program = !is_in_agent(thread, pc);
    /* A step may lead into the agent, from a trampoline that an earlier one has left. */
    if (UNLIKELY(thread->inspected_step.pc) && (is_in_program || (number == SIGTRAP && info->si_code == TRAP_TRACE)) &&
        end_inspected_step(thread, info, context)) {
        return;
    }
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
    if (is_guard_fault(info, context) && !thread->is_peeking &&
        !(thread->mode == MODE_ALONE && (is_in_program || is_in_pad))) {
        return let_access_through(thread, (u64)info->si_addr);
    }
    if (number == SIGSEGV && info->si_code == SEGV_ACCERR && (LOAD(inspected.count) || LOAD(inspected.releases)) &&
        on_inspection_fault(thread, (u64)info->si_addr, context)) {
        return;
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
        return on_fault_in_agent(thread, number, context);
    }
    hold_signal(thread, info, context);
    if (is_in_program && thread->mode == MODE_FREE) {
        capture_context(thread, context);
        resume_program(thread);
    }
}

/* Replay has no GS. No event has been logged since the program set it, so the stream ends before that. */
RARE void observe_for_gs(struct thread *thread) {
    if (!LOAD(local.has_program_gs)) {
        STORE(local.has_program_gs, 1);
    }
    leave_exact(thread->group, REASON_UNSUPPORTED);
}

static RARE void handle_signal_under_program_gs(struct thread *thread, siginfo_t *info, struct ucontext *context) {
    u64 base = take_gs_from_program(thread);
    if (base) {
        observe_for_gs(thread);
    }
    if (info->si_signo == SIGILL && info->si_code > 0 && pass_gs_check(context)) {
        return;
    }
    handle_signal(thread, info->si_signo, info, context);
    if (base && context_pc(context) != SYSCALL_ENTRY) {
        set_gs(base);
    }
}

void on_signal(int number, siginfo_t *info, struct ucontext *context) {
    end_alignment_checks();
    struct thread *thread = thread_of_signal(context);
    if (UNLIKELY(thread != this_thread())) {
        handle_signal_under_program_gs(thread, info, context);
    } else if (thread && !(number == SIGILL && info->si_code > 0 && pass_gs_check(context))) {
        handle_signal(thread, number, info, context);
    }
}
