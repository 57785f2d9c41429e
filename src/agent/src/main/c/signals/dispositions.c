/* The program's signal actions, and the ones that the kernel is given in their place. */
#include "signals/signals.h"
#include "calls/calls.h"

#define KNOWN_ACTION_FLAGS                                                                                             \
    (SA_NOCLDSTOP | SA_NOCLDWAIT | SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER | SA_RESETHAND | SA_RESTORER |    \
     0x800 /* SA_EXPOSE_TAGBITS */)

static signal_handler *agent_handler;

/*
 * One thread at a time changes an action, here and in the kernel. The version is odd while it changes here, so that a
 * delivery need write nothing. A guest with actions of its own takes no part: it might be killed with the lock.
 */
static u32 actions_lock, actions_version;

void lock_actions(const struct thread *thread) {
    if (thread->actions == local.actions) {
        spin_lock(&actions_lock);
    }
}

void unlock_actions(const struct thread *thread) {
    if (thread->actions == local.actions) {
        STORE(actions_lock, 0);
    }
}

/* For a forked child, whose parent may have been a guest and so have held no lock. */
void forget_actions_lock(void) {
    actions_lock = actions_version = 0;
}

struct signal_action action_of(const struct thread *thread, int number) {
    for (;; kernel(sched_yield)) {
        u32 version = LOAD(actions_version);
        struct signal_action action = thread->actions[number - 1];
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (thread->actions != local.actions || (version % 2 == 0 && LOAD(actions_version) == version)) {
            return action;
        }
    }
}

static bool needs_agent(int number, const struct signal_action *action) {
    u64 bit = SIGNAL_BIT(number);
    if (bit & RESERVED_SIGNALS || action->handler > IGNORING_HANDLER) {
        return true;
    }
    /* A signal that kills is an event too. */
    return action->handler == DEFAULT_HANDLER && !(bit & (IGNORED_BY_DEFAULT | STOP_SIGNALS | UNBLOCKABLE_SIGNALS)) &&
           !local.is_init;
}

void restore_action(const struct thread *thread, int number) {
    kernel(rt_sigaction, number, &thread->actions[number - 1], 0, sizeof(u64));
}

/* Setting an action that ignores its signal discards the pending ones, even if it is the action in force. */
void uninstall_action(const struct thread *thread, int number) {
    if (needs_agent(number, &thread->actions[number - 1])) {
        restore_action(thread, number);
    }
}

void install_action(const struct thread *thread, int number) {
    const struct signal_action *asked = &thread->actions[number - 1];
    if (!needs_agent(number, asked)) {
        return restore_action(thread, number);
    }
    struct signal_action real = {
        .handler = (u64)agent_handler,
        .flags = SA_SIGINFO | SA_ONSTACK | SA_RESTORER | (asked->flags & (SA_NOCLDSTOP | SA_NOCLDWAIT)),
        .restorer = (u64)signal_restorer,
        .mask = ~FAULT_SIGNALS,
    };
    if (asked->handler <= IGNORING_HANDLER || asked->flags & SA_RESTART) {
        real.flags |= SA_RESTART;
    }
    if (SIGNAL_BIT(number) & FAULT_SIGNALS) {
        real.flags |= SA_NODEFER;
    }
    kernel(rt_sigaction, number, &real, 0, sizeof real.mask);
}

/* Under the lock. */
static void set_action(const struct thread *thread, int number, struct signal_action action) {
    u32 step = thread->actions == local.actions;
    ADD(actions_version, step);
    thread->actions[number - 1] = action;
    ADD(actions_version, step);
    install_action(thread, number);
}

/* For a delivery. Only one thread gets a handler that is to run once. */
struct signal_action take_action(const struct thread *thread, int number) {
    struct signal_action action = action_of(thread, number);
    if (action.flags & SA_RESETHAND && action.handler > IGNORING_HANDLER) {
        lock_actions(thread);
        struct signal_action reset = action = thread->actions[number - 1];
        if (action.flags & SA_RESETHAND && action.handler > IGNORING_HANDLER) {
            reset.handler = DEFAULT_HANDLER;
            set_action(thread, number, reset);
        }
        unlock_actions(thread);
    }
    return action;
}

/* Once for a program, before any other function of this file. */
void adopt_actions(struct thread *thread, signal_handler *handler) {
    agent_handler = handler;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct signal_action *action = &thread->actions[number - 1];
        kernel(rt_sigaction, number, 0, action, sizeof action->mask);
        if (needs_agent(number, action)) {
            install_action(thread, number);
        }
    }
}

void clear_handlers(struct thread *thread) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct signal_action *action = &thread->actions[number - 1];
        if (action->handler > IGNORING_HANDLER) {
            *action = (struct signal_action){0};
            install_action(thread, number);
        }
    }
}

void change_action(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    int number = (int)a[0];
    struct signal_action wanted;
    if (a[3] != sizeof wanted.mask || number < 1 || number > SIGNAL_COUNT ||
        (a[1] && SIGNAL_BIT(number) & UNBLOCKABLE_SIGNALS)) {
        return finish_call(thread, call, -EINVAL);
    }
    struct signal_action previous = action_of(thread, number);
    if (a[1]) {
        if (!read_program(&wanted, a[1], sizeof wanted)) {
            return finish_call(thread, call, -EFAULT);
        }
        wanted.mask &= ~UNBLOCKABLE_SIGNALS;
        wanted.flags &= KNOWN_ACTION_FLAGS;
        lock_actions(thread);
        previous = thread->actions[number - 1];
        set_action(thread, number, wanted);
        unlock_actions(thread);
        if (wanted.handler == IGNORING_HANDLER) {
            __atomic_and_fetch(&thread->deferred_signals, ~(u32)SIGNAL_BIT(number), __ATOMIC_RELAXED);
        }
    }
    finish_with_output(thread, call, a[2], &previous, sizeof previous);
}
