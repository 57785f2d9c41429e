/* Per-call scratch space: the rest of the thread's block, and beyond that a mapping made on demand. */
#include "calls/calls.h"
#include <linux/mman.h>

enum { SMALL_SCRATCH_BYTES = THREAD_BLOCK_BYTES - THREAD_SCRATCH_OFFSET, KEPT_LARGE_BYTES = 4 << 20 };

RARE void drop_large_scratch(struct thread *thread) {
    if (thread->large_scratch_mapped) {
        kernel(munmap, large_scratch_of(thread->index), thread->large_scratch_mapped);
        thread->large_scratch_mapped = 0;
        make_room(0);
    }
}

void reset_scratch(struct thread *thread) {
    thread->claimed_room = thread->scratch_used = thread->large_scratch_used = 0;
    thread->piece_count = 0;
    thread->writes_in_place = thread->has_bad_pointer = false;
    if (UNLIKELY(thread->large_scratch_mapped) &&
        (thread->large_scratch_mapped > KEPT_LARGE_BYTES || is_short_of_room())) {
        drop_large_scratch(thread);
    }
}

static RARE void *allocate_large(struct thread *thread, u64 bytes) {
    u64 start = thread->large_scratch_used, mapped = thread->large_scratch_mapped;
    if (bytes > large_scratch_bytes_of(thread->index) - start) {
        return NULL;
    }
    u64 end = ALIGN_UP(start + bytes, PAGE_BYTES);
    if (end > mapped) {
        /* Shared, so that it has a name in the maps and programs that walk their own memory leave it alone. */
        if (!map_own_data(large_scratch_of(thread->index) + mapped, end - mapped,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1)) {
            return NULL;
        }
        thread->large_scratch_mapped = end;
    }
    thread->large_scratch_used = end;
    return (void *)(large_scratch_of(thread->index) + start);
}

/* The byte after these faults. No more large space can be had in this call, since it would fill the hole. */
RARE void *allocate_scratch_before_hole(struct thread *thread, u64 bytes) {
    if (!allocate_large(thread, bytes) || thread->large_scratch_used == large_scratch_bytes_of(thread->index)) {
        return NULL;
    }
    u64 end = thread->large_scratch_used;
    if (thread->large_scratch_mapped > end) {
        kernel(munmap, large_scratch_of(thread->index) + end, thread->large_scratch_mapped - end);
    }
    thread->large_scratch_mapped = end;
    thread->large_scratch_used = large_scratch_bytes_of(thread->index);
    return (void *)(large_scratch_of(thread->index) + end - bytes);
}

/* Null if there is no room. */
void *allocate_scratch(struct thread *thread, u64 bytes, u64 alignment) {
    u64 start = ALIGN_UP(thread->scratch_used, alignment);
    if (UNLIKELY(start > SMALL_SCRATCH_BYTES || bytes > SMALL_SCRATCH_BYTES - start)) {
        return allocate_large(thread, bytes);
    }
    thread->scratch_used = start + bytes;
    return (u8 *)thread + THREAD_SCRATCH_OFFSET + start;
}
