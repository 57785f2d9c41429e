/* Giving a signal to the program: into its handler, back out of it, or to its death. */
#include "log/log.h"
#include "entry/probes.h"
#include "signals/signals.h"
#include "x86/xsave.h"

enum { RED_ZONE_BYTES = 128, DIRECTION_FLAG = 0x400, TRAP_FLAG = 0x100, RESUME_FLAG = 0x10000 };

static u8 *deferred_info(struct thread *thread, int number) {
    unsigned place = 0;
    for (int lower = 1; lower < number; lower++) {
        place += (RESERVED_SIGNALS & SIGNAL_BIT(lower)) != 0;
    }
    return thread->deferred_info[place];
}

void defer_signal(struct thread *thread, const siginfo_t *info) {
    memcpy(deferred_info(thread, info->si_signo), info, sizeof *info);
    __atomic_or_fetch(&thread->deferred_signals, (u32)SIGNAL_BIT(info->si_signo), __ATOMIC_RELAXED);
}

bool has_deferred_signal(const struct thread *thread, u64 mask) {
    return thread->deferred_signals & ~mask;
}

void requeue_signal(const struct thread *thread, const siginfo_t *info) {
    kernel(rt_tgsigqueueinfo, own_pid(), thread->tid, info->si_signo, info);
}

/* Hands those that the program blocks back to the kernel, whose mask must block them too. */
void requeue_deferred_signals(struct thread *thread) {
    for (u64 left = thread->deferred_signals & thread->mask; left; left &= left - 1) {
        int number = __builtin_ctzl(left) + 1;
        __atomic_and_fetch(&thread->deferred_signals, ~(u32)SIGNAL_BIT(number), __ATOMIC_RELAXED);
        requeue_signal(thread, (const siginfo_t *)deferred_info(thread, number));
    }
}

static void log_signal(struct thread *thread, const siginfo_t *info, enum signal_origin origin, bool is_fatal) {
    if (log_begin(thread)) {
        const u64 words[] = {origin, is_fatal};
        log_time(thread);
        log_header(thread, EVENT_SIGNAL, sizeof words + sizeof *info + sizeof thread->registers);
        log_bytes(thread, words, sizeof words);
        log_bytes(thread, info, sizeof *info);
        log_bytes(thread, &thread->registers, sizeof thread->registers);
        log_commit_numbered(thread);
    }
    log_probed_lines(thread);
}

/* The signal is queued again and the kernel resumes the original context, so a core dump shows the real thing. */
static NORETURN void die(struct thread *thread, const siginfo_t *info, enum signal_origin origin) {
    const struct signal_action fatal = {0};
    int number = info->si_signo;
    set_real_mask(~FAULT_SIGNALS);
    log_signal(thread, info, origin, true);
    end_process(thread, END_SIGNAL, (u32)number, SIGNAL_BIT(number) & CORE_SIGNALS);
    u64 end, stack = (u64)thread + THREAD_BLOCK_BYTES;
    thread->mask = ~SIGNAL_BIT(number);
    thread->restores_mask = false;
    thread->alternate_stack = (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    u64 frame = push_frame(thread, stack, info, 0, &end);
    set_real_mask(~0UL);
    kernel(rt_sigaction, number, &fatal, 0, sizeof fatal.mask);
    /* The first process of a pid namespace cannot signal itself to death, but a fault happens again. */
    requeue_signal(thread, info);
    return_through_frame((void *)(frame + sizeof(u64)));
}

static NORETURN void die_of_bad_frame(struct thread *thread, enum signal_origin origin, const siginfo_t *cause) {
    const siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    die(thread, cause && cause->si_signo == SIGSEGV ? cause : &info, origin);
}

static void enter_handler(struct thread *thread, const siginfo_t *info, enum signal_origin origin) {
    struct signal_action *action = &thread->actions[info->si_signo - 1];
    struct registers *registers = &thread->registers;
    u64 end, stack = registers->rsp - RED_ZONE_BYTES;
    if (action->flags & SA_ONSTACK && alternate_stack_state(thread, stack) == 0) {
        stack = thread->alternate_stack.base + thread->alternate_stack.size;
    }
    log_signal(thread, info, origin, false);
    u64 frame = push_frame(thread, stack, info, action->restorer, &end);
    if (!frame) {
        die_of_bad_frame(thread, SIGNAL_HERE, info);
    }
    log_memory(thread, frame, end - frame);
    if (thread->alternate_stack.flags & ALTERNATE_STACK_AUTODISARM) {
        thread->alternate_stack = (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    }
    registers->rdi = (u64)info->si_signo;
    registers->rdx = frame + sizeof(u64);
    registers->rsi = registers->rdx + sizeof(struct ucontext);
    registers->rax = 0;
    registers->rsp = frame;
    registers->rip = action->handler;
    registers->flags &= ~(u64)(DIRECTION_FLAG | TRAP_FLAG | RESUME_FLAG);
    reset_vectors(thread);
    log_context(thread, EVENT_REGISTERS);
    thread->restores_mask = false;
    thread->mask |=
        (action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo))) & ~UNBLOCKABLE_SIGNALS;
    thread->mask_is_stale = true;
    if (action->flags & SA_RESETHAND) {
        action->handler = DEFAULT_HANDLER;
        install_action(thread, info->si_signo);
    }
}

void deliver_fault(struct thread *thread, const siginfo_t *info, enum signal_origin origin) {
    if (thread->actions[info->si_signo - 1].handler <= IGNORING_HANDLER || thread->mask & SIGNAL_BIT(info->si_signo)) {
        die(thread, info, origin);
    }
    enter_handler(thread, info, origin);
}

/* Making the call again after the handler would lose the wake-up that the signal is meant to be. */
bool end_cut_call(struct thread *thread, const struct signal_action *action) {
    struct cut_call *cut = &thread->cut_call;
    bool ends = cut->pc && !(cut->heeds_restart_flag && action->flags & SA_RESTART);
    if (ends) {
        thread->registers.rip = cut->pc;
        thread->registers.rsp = cut->stack;
        thread->registers.rax = cut->result;
    }
    cut->pc = 0;
    return ends;
}

/* The disposition and the mask may have changed since the signal was held. */
static void deliver(struct thread *thread, const siginfo_t *info) {
    u64 bit = SIGNAL_BIT(info->si_signo), handler = thread->actions[info->si_signo - 1].handler;
    if (thread->mask & bit || (handler == DEFAULT_HANDLER && bit & STOP_SIGNALS)) {
        return requeue_signal(thread, info);
    }
    if (handler == IGNORING_HANDLER || (handler == DEFAULT_HANDLER && (bit & IGNORED_BY_DEFAULT || own_pid() == 1))) {
        return;
    }
    take_vectors(thread);
    if (handler == DEFAULT_HANDLER) {
        die(thread, info, SIGNAL_HERE);
    }
    if (end_cut_call(thread, &thread->actions[info->si_signo - 1])) {
        log_context(thread, EVENT_REGISTERS);
    }
    enter_handler(thread, info, SIGNAL_HERE);
}

RARE void deliver_waiting_signals(struct thread *thread) {
    siginfo_t info;
    for (;;) {
        thread->interrupted = 0;
        if (thread->held_signal) {
            memcpy(&info, thread->held_info, sizeof info);
            thread->held_signal = 0;
            thread->mask_is_stale = true;
            deliver(thread, &info);
        } else if (has_deferred_signal(thread, thread->mask)) {
            int number = __builtin_ctzl(thread->deferred_signals & ~thread->mask) + 1;
            memcpy(&info, deferred_info(thread, number), sizeof info);
            __atomic_and_fetch(&thread->deferred_signals, ~(u32)SIGNAL_BIT(number), __ATOMIC_RELAXED);
            deliver(thread, &info);
        } else if (thread->restores_mask) {
            thread->restores_mask = false;
            thread->mask = thread->mask_to_restore;
            thread->mask_is_stale = true;
        } else if (thread->mask_is_stale) {
            thread->mask_is_stale = false;
            if (!apply_mask(thread->mask & ~RESERVED_SIGNALS)) {
                thread->mask_is_stale = true;
            }
        } else {
            return;
        }
    }
}

void return_from_handler(struct thread *thread, struct call *call) {
    finish_call(thread, call, 0);
    take_vectors(thread);
    if (!load_frame(thread, thread->registers.rsp)) {
        die_of_bad_frame(thread, SIGNAL_HERE, NULL);
    }
    log_context(thread, EVENT_REGISTERS);
    thread->mask_is_stale = true;
}
