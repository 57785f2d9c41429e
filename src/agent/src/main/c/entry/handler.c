/* The one handler that the kernel knows. */
#include "core/mappings.h"
#include "entry/probes.h"
#include "signals/signals.h"
#include "x86/window.h"
#include <linux/audit.h>
#include <linux/prctl.h>

static bool is_between(u64 address, const char *start, const char *end) {
    return address >= (u64)start && address < (u64)end;
}

static bool is_in_agent(const struct thread *thread, u64 pc) {
    return (pc >= TEXT_START && pc < DATA_START) || thread->dispatch_selector == SYSCALL_DISPATCH_FILTER_ALLOW;
}

static void interrupt(struct thread *thread, struct ucontext *context) {
    thread->interrupted = 1;
    for (const struct window *window = windows_start; window < windows_end; window++) {
        if (context->machine.rip >= window->check && context->machine.rip <= window->call) {
            context->machine.rip = window->missed;
        }
    }
}

/* True if a call got EINTR from a signal that the program will never see, or from a recorder that died as it woke us.
 */
bool was_interrupted_by_agent(struct thread *thread, u64 mask) {
    bool was_needless = thread->had_needless_signal || LOAD(local.must_leave);
    thread->had_needless_signal = false;
    return was_needless && !thread->held_signal && !has_deferred_signal(thread, mask);
}

static void hold(struct thread *thread, const siginfo_t *info, struct ucontext *context) {
    u64 bit = SIGNAL_BIT(info->si_signo);
    if (bit & RESERVED_SIGNALS) {
        thread->had_needless_signal = true;
        if (thread->actions[info->si_signo - 1].handler == IGNORING_HANDLER) {
            return;
        }
        defer_signal(thread, info);
    } else {
        memcpy(thread->held_info, info, sizeof *info);
        thread->held_signal = (u32)info->si_signo;
        context->mask |= ~RESERVED_SIGNALS;
        thread->mask_is_stale = true;
    }
    interrupt(thread, context);
}

static void on_dispatch(struct thread *thread, const siginfo_t *info, struct ucontext *context) {
    struct sigcontext *machine = &context->machine;
    if (info->si_arch == AUDIT_ARCH_X86_64) {
        if (!enter_probe(thread, machine)) {
            thread->was_trapped = true;
            machine->rip = SYSCALL_ENTRY;
        }
        return;
    }
    /* The 32-bit entry has another table. The call works, and a checkpoint has to follow it. */
    declare_gap(thread->group, GAP_UNSUPPORTED);
    __asm__ volatile("int $0x80"
                     : "+a"(machine->rax)
                     : "b"(machine->rbx), "c"(machine->rcx), "d"(machine->rdx), "S"(machine->rsi), "D"(machine->rdi)
                     : "r8", "r9", "r10", "r11", "memory");
}

/* Replay has neither protection keys nor guard regions, which fault like a hole although they are mapped. */
static bool is_fault_of_kernel_setting(const siginfo_t *info) {
    return info->si_signo == SIGSEGV &&
           (info->si_code == SEGV_PKUERR || (info->si_code == SEGV_MAPERR && is_page_mapped((u64)info->si_addr)));
}

static NORETURN void on_fault(struct thread *thread, siginfo_t *info, struct ucontext *context) {
    u64 pc = context->machine.rip;
    capture_context(thread, context);
    if (pc >= STEP_PAD && pc <= STEP_PAD + STEP_PAD_BYTES) {
        if (info->si_signo == SIGTRAP) {
            thread->registers.rip = thread->step_return;
            preempt(thread);
        }
        thread->registers.rip = thread->step_origin;
        if ((u64)info->si_addr == pc) {
            info->si_addr = (void *)thread->step_origin;
        }
    }
    thread->entries++;
    enum emulation emulation = NOT_EMULATED;
    if (info->si_signo == SIGSEGV && info->si_code == SI_KERNEL) {
        emulation = emulate_instruction(thread);
    }
    if (emulation != EMULATED) {
        bool recurs = emulation != EMULATED_FAULT && !is_fault_of_kernel_setting(info);
        deliver_fault(thread, info, recurs ? SIGNAL_FAULT : SIGNAL_EMULATED_FAULT);
    }
    resume_program(thread);
}

static void on_fault_in_agent(int number, struct ucontext *context) {
    if (is_between(context->machine.rip, guarded_start, guarded_end)) {
        context->machine.rip = (u64)guarded_failure;
        return;
    }
    /* The instruction faults again, and the core dump shows where. */
    const struct signal_action fatal = {0};
    kernel(rt_sigaction, number, &fatal, 0, sizeof fatal.mask);
}

void on_signal(int number, siginfo_t *info, struct ucontext *context) {
    struct thread *thread = this_thread();
    if (!thread) {
        return;
    }
    u64 pc = context->machine.rip;
    bool is_stepping = pc >= STEP_PAD && pc <= STEP_PAD + STEP_PAD_BYTES;
    bool is_in_program = !is_in_agent(thread, pc);
    if (number == SIGSYS && info->si_code == SYS_USER_DISPATCH) {
        return on_dispatch(thread, info, context);
    }
    if (number == SIGTRAP && info->si_code == TRAP_TRACE && thread->probe_trampoline) {
        return step_through_probe(thread, context);
    }
    if (is_kick(info) ||
        (number == TICK_SIGNAL && info->si_code == SI_TIMER && (u64)info->si_ptr == AGENT_SIGNAL_VALUE)) {
        if (info->si_code != SI_TIMER) {
            thread->had_needless_signal = true;
            interrupt(thread, context);
        }
        /* No checkpoint can begin half-way through a clock read, so such a thread is left for a later tick. */
        if (is_in_program && pc - local.native_vdso >= local.native_vdso_bytes && tick_needs_context(thread)) {
            capture_context(thread, context);
            on_tick(thread);
        }
        return;
    }
    /* A seccomp trap answers a call that the agent made for the program, so it comes after that call's event. */
    if (SIGNAL_BIT(number) & FAULT_SIGNALS && info->si_code > 0 && number != SIGSYS) {
        if (is_in_program || is_stepping) {
            on_fault(thread, info, context);
        }
        return on_fault_in_agent(number, context);
    }
    hold(thread, info, context);
    if (is_in_program && thread->mode == MODE_FREE) {
        capture_context(thread, context);
        resume_program(thread);
    }
}
