/* Keeping the agent's own memory out of the program's limits. */
#pragma once

#include "core/agent.h"
#include <linux/mman.h>

/* footprint.c */
u64 visit_own_memory(void (*visit)(u64 start, u64 bytes));

/* address_limits.c */
void make_room(u64 extra_bytes);
void restore_limits(u64 remaining_bytes);
bool is_short_of_room(void);
void access_limit(struct thread *thread, struct call *call);

/* locked_memory.c */
void unlock_own_memory(void);
void lock_all(struct thread *thread, struct call *call);

/*
 * After mlockall(MCL_FUTURE) a new mapping is locked, and also filled unless it is inaccessible. Inlined, so that the
 * check of seccomp filters sees the flags.
 */
static ALWAYS_INLINE bool map_own_data(u64 address, u64 bytes, u64 flags, long descriptor) {
    make_room(bytes);
    if (!local.locks_future) {
        return !is_error(kernel(mmap, address, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0));
    }
    return !is_error(kernel(mmap, address, bytes, PROT_NONE, flags, descriptor, 0)) &&
           kernel(munlock, address, bytes) == 0 && kernel(mprotect, address, bytes, PROT_READ | PROT_WRITE) == 0;
}
