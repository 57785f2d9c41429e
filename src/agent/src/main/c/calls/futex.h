/* Futex words that the kernel writes. */
#pragma once

#include "core/agent.h"

enum { EVERYONE = 0x7fffffff };

/* futex.c */
void log_futex_word(struct thread *thread, u64 address);

/* priority_locks.c */
void lock_with_priority(struct thread *thread, struct call *call);
void announce_unlock(struct thread *thread, u64 address);
