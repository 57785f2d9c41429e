/*
 * The top of the recording agent: where a thread comes in, and what is then done in which order.
 *
 * A thread comes in through a system call, a vDSO function or a signal, with the program's registers stored in its
 * block. The agent does the work, logs what replay cannot work out by itself, and settles whatever waited for an
 * event (signals, other threads, the recorder) before the program goes on. It is freestanding code inside the recorded
 * process: it has its own stacks, no libc, no open descriptors, and is compiled without vector registers.
 */
#pragma once

#include "calls/calls.h"

/* dispatch.c, from x86/entry.S */
NORETURN void on_system_call(struct thread *thread);
void on_vdso_call(struct thread *thread);

/* startup.c, from x86/entry.S */
NORETURN void on_injected_thread(struct thread *thread);

/* handler.c, from the kernel */
void on_signal(int number, siginfo_t *info, struct ucontext *context);
void observe_for_gs(struct thread *thread);

/* inspected_code.c. Each is false if the signal has another cause. Any signal in the program ends a step. */
bool on_inspection_fault(struct thread *thread, u64 address, struct ucontext *context);
bool end_inspected_step(struct thread *thread, const siginfo_t *info, struct ucontext *context);

/* ordinary_calls.c */
long call_in_place(struct thread *thread, const struct call *call);
void make_call(struct thread *thread, struct call *call);
bool make_quick_call(struct thread *thread, struct call *call); /* for the holder; false if it takes make_call */

/* asynchronous_calls.c */
void make_asynchronous_call(struct thread *thread, struct call *call);

/* special_calls.c */
void make_special_call(struct thread *thread, struct call *call);
void refuse_call(struct thread *thread, struct call *call);
void make_unknown_call(struct thread *thread, struct call *call);

/* chaotic_steps.c */
void on_chaotic_step(struct thread *thread, struct ucontext *context, bool is_in_program);

/* touches.c */
bool is_guard_fault(const siginfo_t *info, const struct ucontext *context);
void let_access_through(struct thread *thread, u64 address);
NORETURN void on_touch(struct thread *thread, u64 address, bool is_write);
void end_step(struct thread *thread, struct ucontext *context, bool is_in_program);
bool needs_guard_lifted(const struct call *call);

/* probes.c */
bool enter_probe(struct thread *thread, struct ucontext *context); /* false if the call is no trampoline's */
void step_through_probe(struct thread *thread, struct ucontext *context);
