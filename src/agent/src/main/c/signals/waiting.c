/* Signals that wait for an event: the one that is held, and the reserved ones that are deferred. */
#include "signals/signals.h"

static u8 *deferred_info(struct thread *thread, int number) {
    unsigned place = 0;
    for (int lower = 1; lower < number; lower++) {
        place += (RESERVED_SIGNALS & SIGNAL_BIT(lower)) != 0;
    }
    return thread->deferred_info[place];
}

static void defer_signal(struct thread *thread, const siginfo_t *info) {
    memcpy(deferred_info(thread, info->si_signo), info, sizeof *info);
    __atomic_or_fetch(&thread->deferred_signals, (u32)SIGNAL_BIT(info->si_signo), __ATOMIC_RELAXED);
}

bool has_deferred_signal(const struct thread *thread, u64 mask) {
    return thread->deferred_signals & ~mask;
}

bool is_held_signal_blocked(const struct thread *thread) {
    return thread->held_signal && thread->mask & SIGNAL_BIT(thread->held_signal);
}

/* False if the program blocks all that are deferred. */
bool take_deferred_signal(struct thread *thread, siginfo_t *info) {
    if (!has_deferred_signal(thread, thread->mask)) {
        return false;
    }
    int number = __builtin_ctzl(thread->deferred_signals & ~thread->mask) + 1;
    memcpy(info, deferred_info(thread, number), sizeof *info);
    __atomic_and_fetch(&thread->deferred_signals, ~(u32)SIGNAL_BIT(number), __ATOMIC_RELAXED);
    return true;
}

void requeue_signal(struct thread *thread, const siginfo_t *info) {
    send_signal(thread, info);
}

/* Hands those that the program blocks back to the kernel, whose mask must block them too. */
void requeue_deferred_signals(struct thread *thread) {
    for (u64 left = thread->deferred_signals & thread->mask; left; left &= left - 1) {
        int number = __builtin_ctzl(left) + 1;
        __atomic_and_fetch(&thread->deferred_signals, ~(u32)SIGNAL_BIT(number), __ATOMIC_RELAXED);
        requeue_signal(thread, (const siginfo_t *)deferred_info(thread, number));
    }
}

void interrupt_call(struct thread *thread, struct ucontext *context) {
    thread->interrupted = 1;
    miss_window(context);
}

/* True if a call got EINTR from a signal that the program will never see, or from a recorder that died as it woke us.
 */
bool was_interrupted_by_agent(struct thread *thread, u64 mask) {
    bool was_needless = thread->had_needless_signal || LOAD(local.must_leave);
    thread->had_needless_signal = false;
    return was_needless && !thread->held_signal && !has_deferred_signal(thread, mask);
}

void hold_signal(struct thread *thread, const siginfo_t *info, struct ucontext *context) {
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
    interrupt_call(thread, context);
}
