/*
 * The calls that make, replace and end threads and processes, and the first steps of a new one.
 */
#pragma once

#include "calls/calls.h"

/* clone.c */
void clone_task(struct thread *thread, struct call *call);

/* clone_request.c */
struct clone_request {
    u64 flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid, set_tid_size, cgroup;
};
long read_clone_request(const struct call *call, struct clone_request *request);
void adopt_clone_request(struct thread *child, const struct clone_request *request);
void expect_clone_outputs(struct thread *thread, const struct clone_request *request);
long submit_clone(struct call *call, struct clone_request *request, struct thread *child);

/* fork.c */
void fork_process(struct thread *thread, struct call *call, struct clone_request *request);

/* threads.c */
void share_memory_with_child(struct thread *thread, struct call *call, struct clone_request *request);

/* thread_start.c */
void hook_thread(struct thread *thread);
void announce_thread(struct thread *thread);
NORETURN void run_new_thread(struct thread *thread);
NORETURN void on_new_thread(struct thread *thread);

/* exec.c */
void exec_program(struct thread *thread, struct call *call);

/* exit.c */
void end_thread(struct thread *thread); /* one of several, which then has the kernel end it */
void exit_thread(struct thread *thread, struct call *call);
void exit_process(struct thread *thread, struct call *call);

/* rseq.c */
void adopt_rseq(struct thread *thread);
void register_rseq(struct thread *thread, struct call *call);
void end_rseq(const struct thread *thread);
void refuse_rseq(struct thread *thread, struct call *call);
