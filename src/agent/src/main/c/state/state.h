/*
 * What the agent knows: its settings, this process, its group and its threads. The layouts are in abi/, because the
 * recorder reads and writes them too. Nothing here does anything.
 */
#pragma once

#include "abi/private.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)
#define SWAP_IF(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

#define MICROSECOND_NS 1000L
#define MILLISECOND_NS 1000000L
#define SECOND_NS 1000000000L

extern struct agent_data agent_data __attribute__((visibility("hidden")));
#define local (agent_data.local)
#define settings (agent_data.settings)
#define arena (*(struct arena *)ARENA_START)

/* A process for which the arena had no room, or that has overwritten it, has private slots and is never recorded again.
 */
enum { NO_SLOT = MAX_PROCESSES };
extern struct process unlisted_process __attribute__((visibility("hidden")));
extern struct group unlisted_group __attribute__((visibility("hidden")));

static ALWAYS_INLINE struct process *this_process(void) {
    u32 slot = LOAD(local.slot);
    return slot < NO_SLOT ? &arena.processes[slot] : &unlisted_process;
}

static inline struct group *this_group(void) {
    return local.slot < NO_SLOT ? &arena.groups[LOAD(this_process()->group) % MAX_GROUPS] : &unlisted_group;
}

/* Whether some process of the service may have the file mapped. */
static inline bool may_be_watched(u64 inode) {
    return LOAD(arena.watched[inode % WATCHED_BITS / 8]) >> inode % 8 & 1;
}

static inline struct thread *thread_block(u32 index) {
    return (struct thread *)(THREADS_START + (u64)index * THREAD_BLOCK_BYTES);
}

static inline u64 large_scratch_of(u32 index) {
    u64 earlier = MIN(index, (u32)THREADS_WITH_LARGE_SCRATCH);
    return AGENT_START + earlier * LARGE_SCRATCH_BYTES + (index - earlier) * LATER_SCRATCH_BYTES;
}

static inline u64 large_scratch_bytes_of(u32 index) {
    return index < THREADS_WITH_LARGE_SCRATCH ? LARGE_SCRATCH_BYTES : LATER_SCRATCH_BYTES;
}
