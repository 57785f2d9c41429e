/*
 * The program's signals, which wait for an event.
 *
 * The kernel calls the agent's handler, on the agent's alternate stack. The handler holds one signal for the thread and
 * blocks the rest. At the next event the agent builds the program's frame itself, and logs it. The program's handlers,
 * masks and alternate stack exist only in the agent's memory. A few signals are reserved: the agent needs them, so they
 * are never really blocked, and are deferred here while the program believes they are.
 */
#pragma once

#include "calls/calls.h"

#define SIGNAL_BIT(number) (1UL << ((number)-1))
/* Nothing else uses this one. */
#define TICK_SIGNAL SIGSTKFLT
#define FAULT_SIGNALS                                                                                                  \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) |        \
     SIGNAL_BIT(SIGSYS))
#define RESERVED_SIGNALS (FAULT_SIGNALS | SIGNAL_BIT(TICK_SIGNAL))
#define UNBLOCKABLE_SIGNALS (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define IGNORED_BY_DEFAULT (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define STOP_SIGNALS (SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define CORE_SIGNALS                                                                                                   \
    (FAULT_SIGNALS | SIGNAL_BIT(SIGABRT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGXCPU) | SIGNAL_BIT(SIGXFSZ))
/* These mark a tick and a kick as the agent's own. */
#define AGENT_SIGNAL_VALUE ARENA_MAGIC
#define KICK_VALUE (AGENT_SIGNAL_VALUE + 1)

enum { DEFAULT_HANDLER = 0, IGNORING_HANDLER = 1, ALTERNATE_STACK_DISABLED = 2, ALTERNATE_STACK_IN_USE = 1 };
#define ALTERNATE_STACK_AUTODISARM (1U << 31)

/* A mask that holds for the length of one call, as in ppoll. */
struct temporary_mask {
    u64 asked, real;
    struct {
        u64 address, bytes, timeout; /* the last is io_uring's */
    } indirect;
};

static inline void set_real_mask(u64 mask) {
    kernel(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

/* waiting.c */
void hold_signal(struct thread *thread, const siginfo_t *info, struct ucontext *context);
void interrupt_call(struct thread *thread, struct ucontext *context);
bool was_interrupted_by_agent(struct thread *thread, u64 mask);
bool is_held_signal_blocked(const struct thread *thread);
bool take_deferred_signal(struct thread *thread, siginfo_t *info);
bool has_deferred_signal(const struct thread *thread, u64 mask);
void requeue_signal(struct thread *thread, const siginfo_t *info);
void requeue_deferred_signals(struct thread *thread);

/* sending.c */
void send_signal(struct thread *target, const siginfo_t *info);
void drop_signal_timer(struct thread *thread, int number);

/* ticks.c */
void start_ticks(struct thread *thread);
bool is_tick(const siginfo_t *info);

/* kicks.c */
void kick_thread(struct thread *thread);
bool is_kick(const siginfo_t *info);
long hide_kick(struct thread *thread, const struct call *call, long result);

/* delivery.c */
void deliver_waiting_signals(struct thread *thread);
bool end_cut_call(struct thread *thread, const struct signal_action *action);
void deliver_fault(struct thread *thread, const siginfo_t *info, enum signal_origin origin);
void record_death(struct thread *thread, const siginfo_t *info, enum signal_origin origin, bool is_crash);
void return_from_handler(struct thread *thread, struct call *call);

/* dispositions.c */
typedef void signal_handler(int number, siginfo_t *info, struct ucontext *context);
void adopt_actions(struct thread *thread, signal_handler *handler);
void lock_actions(const struct thread *thread);
void unlock_actions(const struct thread *thread);
void forget_actions_lock(void);
struct signal_action action_of(const struct thread *thread, int number);
struct signal_action take_action(const struct thread *thread, int number);
void clear_handlers(struct thread *thread);
void uninstall_action(const struct thread *thread, int number);
void install_action(const struct thread *thread, int number);
void restore_action(const struct thread *thread, int number);
void change_action(struct thread *thread, struct call *call);

/* masks.c */
void change_mask(struct thread *thread, struct call *call);
void report_pending(struct thread *thread, struct call *call);
bool prepare_temporary_mask(struct call *call, struct temporary_mask *mask);
void adopt_temporary_mask(struct thread *thread, const struct temporary_mask *mask);
bool apply_mask(u64 mask);

/* alternate_stack.c */
u32 alternate_stack_state(const struct thread *thread, u64 stack);
long set_alternate_stack(struct thread *thread, const struct alternate_stack *wanted);
void change_alternate_stack(struct thread *thread, struct call *call);
