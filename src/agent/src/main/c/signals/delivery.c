/* Giving a signal to the program: into its handler, back out of it, or to its death. */
#include "signals/signals.h"
#include "calls/calls.h"
#include "endings/endings.h"
#include "log/log.h"
#include "token/token.h"

static bool add_to_stream(struct thread *thread, const siginfo_t *info, enum signal_origin origin, bool is_fatal) {
    if (!log_begin(thread)) {
        return false;
    }
    const u64 words[] = {origin, is_fatal};
    log_time(thread);
    log_header(thread, EVENT_SIGNAL, sizeof words + sizeof *info + sizeof thread->registers);
    log_bytes(thread, words, sizeof words);
    log_bytes(thread, info, sizeof *info);
    log_bytes(thread, &thread->registers, sizeof thread->registers);
    return log_commit_numbered(thread);
}

/* False if it was only observed. */
static bool log_signal(struct thread *thread, const siginfo_t *info, enum signal_origin origin, bool is_fatal) {
    bool is_exact = add_to_stream(thread, info, origin, is_fatal);
    if (!is_exact) {
        observe_signal(thread, info, is_fatal);
    }
    log_probed_lines(thread);
    if (thread->mode == MODE_ALONE) {
        rejoin(thread);
    }
    return is_exact;
}

/* So that memory stays as the crash found it. Left alone, they would run on until their next call or tick. */
static void stop_other_threads(const struct thread *thread) {
    SWAP_IF(local.is_dying, 0, thread->tid);
    for (u32 index = 0; index < local.thread_limit; index++) {
        struct thread *other = thread_block(index);
        if (other != thread && !other->is_guest && LOAD(other->activity) == ACTIVITY_RUNS_FREE) {
            kick_thread(other);
        }
    }
}

/* The caller then has the kernel end the process. */
void record_death(struct thread *thread, const siginfo_t *info, enum signal_origin origin, bool is_crash) {
    set_real_mask(~FAULT_SIGNALS);
    if (!log_signal(thread, info, origin, true) && !thread->is_guest) {
        stop_other_threads(thread);
    }
    end_process(thread, END_SIGNAL, (u32)info->si_signo, is_crash);
}

/* The signal is queued again and the kernel resumes the original context, so a core dump shows the real thing. */
static NORETURN void die(struct thread *thread, const siginfo_t *info, enum signal_origin origin) {
    const struct signal_action fatal = {0};
    int number = info->si_signo;
    record_death(thread, info, origin, SIGNAL_BIT(number) & CORE_SIGNALS);
    u64 end, stack = (u64)thread + THREAD_BLOCK_BYTES;
    thread->mask = ~SIGNAL_BIT(number);
    thread->restores_mask = false;
    thread->alternate_stack = (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    u64 frame = push_frame(thread, stack, info, 0, &end);
    set_real_mask(~0UL);
    kernel(rt_sigaction, number, &fatal, 0, sizeof fatal.mask);
    /* The first process of a pid namespace cannot signal itself to death, but a fault happens again. */
    requeue_signal(thread, info);
    return_through_frame(context_in_frame(frame));
}

static NORETURN void die_of_bad_frame(struct thread *thread, enum signal_origin origin, const siginfo_t *cause) {
    const siginfo_t info = {.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    die(thread, cause && cause->si_signo == SIGSEGV ? cause : &info, origin);
}

static void enter_handler(struct thread *thread, const siginfo_t *info, enum signal_origin origin,
                          const struct signal_action *action) {
    u64 end, stack = first_free_stack(&thread->registers);
    if (action->flags & SA_ONSTACK && alternate_stack_state(thread, stack) == 0) {
        stack = thread->alternate_stack.base + thread->alternate_stack.size;
    }
    log_signal(thread, info, origin, false);
    if (SIGNAL_BIT(info->si_signo) & CORE_SIGNALS) {
        STORE(local.has_caught_crash, 1);
    } else if (info->si_signo == SIGTERM) {
        STORE(local.asked_to_stop_ns, monotonic_ns(thread));
    }
    u64 frame = push_frame(thread, stack, info, action->restorer, &end);
    if (!frame) {
        die_of_bad_frame(thread, SIGNAL_HERE, info);
    }
    log_memory(thread, frame, end - frame);
    if (thread->alternate_stack.flags & ALTERNATE_STACK_AUTODISARM) {
        thread->alternate_stack = (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    }
    begin_handler(thread, frame, action->handler, info->si_signo);
    log_context(thread, EVENT_REGISTERS);
    thread->restores_mask = false;
    thread->mask |=
        (action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(info->si_signo))) & ~UNBLOCKABLE_SIGNALS;
    thread->mask_is_stale = true;
}

void deliver_fault(struct thread *thread, const siginfo_t *info, enum signal_origin origin) {
    const struct signal_action action = take_action(thread, info->si_signo);
    if (action.handler <= IGNORING_HANDLER || thread->mask & SIGNAL_BIT(info->si_signo)) {
        die(thread, info, origin);
    }
    enter_handler(thread, info, origin, &action);
}

/* Making the call again after the handler would lose the wake-up that the signal is meant to be. */
bool end_cut_call(struct thread *thread, const struct signal_action *action) {
    struct cut_call *cut = &thread->cut_call;
    bool ends = cut->pc && !(cut->heeds_restart_flag && action->flags & SA_RESTART);
    if (ends) {
        set_pc(&thread->registers, cut->pc);
        set_stack_pointer(&thread->registers, cut->stack);
        set_call_result(&thread->registers, cut->result);
    }
    cut->pc = 0;
    return ends;
}

/* The disposition and the mask may have changed since the signal was held. */
static void deliver(struct thread *thread, const siginfo_t *info) {
    u64 bit = SIGNAL_BIT(info->si_signo);
    if (thread->mask & bit) {
        return requeue_signal(thread, info);
    }
    const struct signal_action action = take_action(thread, info->si_signo);
    u64 handler = action.handler;
    if (handler == DEFAULT_HANDLER && bit & STOP_SIGNALS) {
        return requeue_signal(thread, info);
    }
    if (handler == IGNORING_HANDLER || (handler == DEFAULT_HANDLER && (bit & IGNORED_BY_DEFAULT || own_pid() == 1))) {
        return;
    }
    take_vectors(thread);
    if (handler == DEFAULT_HANDLER) {
        die(thread, info, SIGNAL_HERE);
    }
    if (end_cut_call(thread, &action)) {
        log_context(thread, EVENT_REGISTERS);
    }
    enter_handler(thread, info, SIGNAL_HERE, &action);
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
        } else if (take_deferred_signal(thread, &info)) {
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
    struct ucontext context;
    finish_call(thread, call, 0);
    take_vectors(thread);
    if (!pop_frame(thread, &context)) {
        die_of_bad_frame(thread, SIGNAL_HERE, NULL);
    }
    thread->mask = context.mask & ~UNBLOCKABLE_SIGNALS;
    set_alternate_stack(thread, &context.stack);
    log_context(thread, EVENT_REGISTERS);
    thread->mask_is_stale = true;
}
