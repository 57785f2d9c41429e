/*
 * The three ways from the agent back into the program: after an event, once all that waited for one is settled; after a
 * tick, which may preempt the thread; and for good, when the agent leaves.
 */
#pragma once

#include "calls/calls.h"

/* settle.c */
bool is_settled(const struct thread *thread); /* if so, the holder may leave out settle */
void settle(struct thread *thread);
NORETURN void resume_program(struct thread *thread);
NORETURN void finish_instruction(struct thread *thread, const struct instruction_event *event);

/* next_run.c */
void plan_next_run(struct thread *thread);

/* forecast.c. `last` is how the run before has ended. */
void note_run_end(struct thread *thread, enum run_end end);
void note_tick_in_run(const struct thread *thread);
bool is_surely_short_run(const struct thread *thread); /* after a call */
bool expects_long_run(struct thread *thread, enum run_end last, u64 now_ns);
void pay_for_pages(struct thread *thread, enum run_end last, u64 began_ns, u64 now_ns);

/* preempt.c */
bool tick_needs_context(struct thread *thread, u64 pc);
NORETURN void on_tick(struct thread *thread);
NORETURN void preempt(struct thread *thread);

/* chaos.c */
enum step_verdict { STEP_ON, STOP_STEPPING, PREEMPT_HERE };
void join_chaos(struct thread *thread);
bool hold_if_chosen(struct thread *thread); /* if it did, the thread has to be settled anew */
void begin_chaotic_steps(struct thread *thread);
enum step_verdict judge_chaotic_step(struct thread *thread, u64 pc);

/* holds.c. Until the others have had nothing to do for `rest_ns`. Returns how long it took. */
u64 hold_thread(struct thread *thread, u64 rest_ns, u64 limit_ns);

/* leave.c */
void leave_before_call(struct thread *thread, struct call *call, enum leave_reason reason);
NORETURN void leave_agent(struct thread *thread);
