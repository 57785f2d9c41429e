/*
 * How a thread or a process leaves the recording. What the kernel would write into memory after its death is done here
 * first, under the token. Both an exit (tasks/) and a fatal signal (signals/) lead here.
 */
#pragma once

#include "core/core.h"

/* process_end.c */
void end_process(struct thread *thread, enum end_kind kind, u32 code, bool is_crash);

/* thread_end.c */
void clear_thread_id(struct thread *thread, u64 address);
void withdraw_thread(struct thread *thread);
void end_guest(struct thread *guest);

/* robust_futexes.c */
void release_robust_futexes(struct thread *thread, u32 tid);
