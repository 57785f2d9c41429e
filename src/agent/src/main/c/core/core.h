/*
 * What every other folder needs of the kernel: sleeping and waking, clocks, the agent's own memory, and questions about
 * the program's. And the way out of any trouble, which is to give up exactness. Nothing here logs or waits for the
 * recorder.
 */
#pragma once

#include "filters/filters.h"
#include "x86/x86.h"
#include <linux/mman.h>

#define PAGE_START(address) ((address) & -(u64)PAGE_BYTES)

struct iovec {
    u64 base, length;
};

struct msghdr {
    u64 name;
    u32 name_length;
    u64 vectors, vector_count, control, control_length;
    u32 flags;
};

static inline void spin_lock(u32 *lock) {
    while (!SWAP_IF(*lock, 0, 1)) {
        kernel(sched_yield);
    }
}

static inline u32 own_pid(void) {
    return (u32)kernel(getpid);
}

/* sleep.c */
enum { EVERYONE = 0x7fffffff };
bool sleep_on(u32 *word, u32 expected, u64 timeout_ns);
u64 time_slept(u64 elapsed_ns, u64 timeout_ns, bool was_woken);
void wake_sleepers(u32 *word, int count);
void call_waiters(struct group *group, int count);
void ring_doorbell(void);

/* leave_exact.c */
void leave_exact(struct group *group, enum observe_reason reason);

/* delays.c */
void charge_delay(struct group *group, u64 delay_ns, u64 now_ns);
void begin_waiting_for_token(struct thread *thread, u64 now_ns);
void note_waiting(struct thread *thread, u64 now_ns);
void end_waiting(struct thread *thread, u64 now_ns);
void end_delayed_turn(struct thread *thread, u64 now_ns);

/* time.c */
long call_vdso(struct thread *thread, enum vdso_function function, u64 a, u64 b, u64 c);
u64 monotonic_ns(struct thread *thread);
u64 realtime_ns(struct thread *thread);
u64 kernel_monotonic_ns(void);
u64 time_stamp(struct thread *thread);

/* mappings.c. The agent has no descriptor through which to read /proc. */
bool is_page_mapped(u64 address);
u64 bytes_in_one_mapping(u64 start, u64 limit);

/* footprint.c */
u64 visit_own_memory(void (*visit)(u64 start, u64 bytes));
void unlock_own_memory(void);

/* address_limits.c */
void make_room(u64 extra_bytes);
void restore_limits(u64 remaining_bytes);
bool is_short_of_room(void);
long exchange_limit(struct thread *thread, unsigned which, const struct limit *wanted, struct limit *previous);

/*
 * After mlockall(MCL_FUTURE) a new mapping is locked, and also filled unless it is inaccessible. Inlined, so that the
 * check of seccomp filters sees the flags.
 */
static ALWAYS_INLINE bool map_own_data(u64 address, u64 bytes, u64 flags, long descriptor) {
    make_room(bytes);
    if (!local.locks_future || !agent_may(this_thread(), mprotect, address, bytes, PROT_READ | PROT_WRITE)) {
        return !is_error(kernel(mmap, address, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0));
    }
    return !is_error(kernel(mmap, address, bytes, PROT_NONE, flags, descriptor, 0)) &&
           kernel(munlock, address, bytes) == 0 && kernel(mprotect, address, bytes, PROT_READ | PROT_WRITE) == 0;
}

/* The head of a thread's list of robust locks, in the program's memory. */
struct robust_head {
    u64 next, futex_offset, pending;
};

enum { NEEDS_NO_LOOK = 1 }; /* in place of its address */

/* Its address, zero if there is none, or an error. A `tid` of zero is this thread. */
static inline long find_robust_list(u32 tid) {
    u64 list = 0, bytes;
    return kernel(get_robust_list, tid, &list, &bytes) ?: (long)list;
}
