/* What the agent has mapped. */
#include "core/core.h"

static u64 report(void (*visit)(u64 start, u64 bytes), u64 start, u64 bytes) {
    if (bytes && visit) {
        visit(start, bytes);
    }
    return bytes;
}

/* Returns the total. `visit` may be null. */
RARE u64 visit_own_memory(void (*visit)(u64 start, u64 bytes)) {
    u64 total = report(visit, TEXT_START, AGENT_END - TEXT_START) + report(visit, ARENA_START, sizeof arena) +
                report(visit, BUFFER_START, local.buffer_bytes) +
                report(visit, THREADS_START, (u64)local.thread_limit * THREAD_BLOCK_BYTES);
    for (u32 index = 0; index < local.thread_limit; index++) {
        total += report(visit, large_scratch_of(index), thread_block(index)->large_scratch_mapped);
    }
    for (u32 index = 0; index < MAX_TRAMPOLINE_AREAS && local.trampoline_areas[index]; index++) {
        total += report(visit, local.trampoline_areas[index], TRAMPOLINE_AREA_BYTES);
    }
    return total;
}

static void unlock(u64 start, u64 bytes) {
    kernel(munlock, start, bytes);
}

RARE void unlock_own_memory(void) {
    visit_own_memory(unlock);
}
