/* This process's event buffer: taking blocks, and linking slices for the recorder to follow. */
#include "log/log.h"
#include "requests/requests.h"
#include <linux/mman.h>

/* So that a new slice has room for some events. */
enum { SMALLEST_SLICE_BYTES = 64 };
/* For the largest event that ends a lone run, which is an emulated XSAVE with its area. */
enum { OPEN_SLICE_ROOM = MAX_XSAVE_BYTES + 512 };

struct open_slice open_slice;

static u64 bytes_with_blocks(u64 count) {
    return offsetof(struct event_buffer, blocks) + count * BLOCK_BYTES;
}

RARE void drop_buffer(void) {
    STORE(local.has_buffer, 0);
    open_slice = (struct open_slice){0};
    local.buffer_bytes = 0;
    kernel(munmap, BUFFER_START, bytes_with_blocks(MAX_BLOCKS));
}

/* For the size of the mapping, and which blocks are used. A guest may have been killed with it, so the wait ends. */
static bool lock_buffer(void) {
    enum { MOST_YIELDS = 1000 };
    for (int yields = 0; !SWAP_IF(local.buffer_lock, 0, 1); yields++) {
        if (yields == MOST_YIELDS) {
            return false;
        }
        kernel(sched_yield);
    }
    return true;
}

static void unlock_buffer(void) {
    STORE(local.buffer_lock, 0);
}

/* A thread may still be writing to an earlier recorder's buffer, so every address of that stays valid. */
RARE void map_buffer(int descriptor) {
    if (lock_buffer()) {
        u64 bytes = local.buffer_bytes ?: bytes_with_blocks(HOT_BLOCKS);
        if (map_own_data(BUFFER_START, bytes, MAP_SHARED | MAP_FIXED, descriptor)) {
            local.buffer_bytes = bytes;
            STORE(local.has_buffer, 1);
        }
        unlock_buffer();
    }
}

RARE bool offer_buffer(void) {
    if (!lock_buffer()) {
        return false;
    }
    u64 bytes = local.buffer_bytes ?: bytes_with_blocks(HOT_BLOCKS);
    bool is_mapped = map_own_data(BUFFER_START, bytes, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
    local.buffer_bytes = is_mapped ? bytes : local.buffer_bytes;
    unlock_buffer();
    return is_mapped;
}

/* The mapping grows only when the recorder falls behind, so that it costs little address space. */
static bool resize_buffer(u32 blocks) {
    u64 bytes = bytes_with_blocks(blocks);
    make_room(bytes - MIN(bytes, local.buffer_bytes));
    bool is_done = !is_error(kernel(mremap, BUFFER_START, local.buffer_bytes, bytes, 0));
    local.buffer_bytes = is_done ? bytes : local.buffer_bytes;
    make_room(0);
    return is_done;
}

static bool map_block(u32 block) {
    return bytes_with_blocks(block + 1) <= local.buffer_bytes || resize_buffer(MIN(2 * block, (u32)MAX_BLOCKS));
}

/* The lowest, which is the likeliest to be resident. */
static long claim_block(u32 limit) {
    for (u32 word = 0; word < COUNT_OF(shared_buffer.used_blocks); word++) {
        u64 unused = ~LOAD(shared_buffer.used_blocks[word]);
        if (unused) {
            u32 block = word * 64 + (u32)__builtin_ctzl(unused);
            if (block >= limit || !map_block(block)) {
                break;
            }
            __atomic_or_fetch(&shared_buffer.used_blocks[word], 1UL << block % 64, __ATOMIC_SEQ_CST);
            return block;
        }
    }
    return -1;
}

static u8 *claim_slice_block(void) {
    long block = -1;
    if (lock_buffer()) {
        block = claim_block(settings.block_count);
        unlock_buffer();
    }
    return block < 0 ? NULL : block_at((u32)block);
}

RARE long claim_observed_block(void) {
    long block = -1;
    if (lock_buffer()) {
        local.observed_generation = LOAD(shared_buffer.generation);
        block = claim_block(MAX_BLOCKS);
        unlock_buffer();
    }
    if (block >= 0) {
        /* It may have held slices. */
        *(struct observed_block *)block_at((u32)block) = (struct observed_block){0};
        __atomic_or_fetch(&shared_buffer.observed_blocks[block / 64], 1UL << block % 64, __ATOMIC_SEQ_CST);
    }
    return block;
}

static void shrink_buffer(void) {
    if (local.buffer_bytes > bytes_with_blocks(HOT_BLOCKS) && lock_buffer()) {
        /* The group may be observed again by now. */
        if (local.observed_generation != LOAD(shared_buffer.generation)) {
            resize_buffer(HOT_BLOCKS);
        }
        unlock_buffer();
    }
}

/* The size of the buffers holds for the whole service, so one busy process can use all the room that idle ones leave.
 */
static u8 *wait_for_block(struct group *group) {
    struct patience patience = {0};
    u8 *block = NULL;
    while (LOAD(group->state) == GROUP_EXACT &&
           (LOAD(arena.filled_blocks) >= settings.block_count || !(block = claim_slice_block()))) {
        if (!settings.waits_for_recorder || !keeps_waiting_for_recorder(&patience)) {
            leave_exact(group, REASON_BUFFER_FULL);
            break;
        }
        STORE(group->holder_awaits_room, 1);
        ring_doorbell();
        sleep_on(&group->state, GROUP_EXACT, MILLISECOND_NS);
        patience.waited_ns += MILLISECOND_NS;
    }
    STORE(group->holder_awaits_room, 0);
    return block;
}

/* Each wake-up costs the recorder about as much as ten blocks do, so they may collect while there is much room. */
static void count_filled_block(void) {
    if (ADD(arena.filled_blocks, 1) > MIN(settings.block_count / 32, RESIDENT_BLOCKS / 2U)) {
        ring_doorbell();
    }
}

static void begin_slice_with_room(struct group *group, long bytes) {
    if (!LOAD(local.has_buffer)) {
        open_slice = (struct open_slice){0};
        return leave_exact(group, REASON_BUFFER_FULL);
    }
    /* The recorder empties the buffer at each checkpoint. */
    if (!LOAD(shared_buffer.first.next) || !open_slice.header) {
        open_slice = (struct open_slice){.header = &shared_buffer.first};
        shrink_buffer();
    }
    u8 *start = (u8 *)ALIGN_UP((u64)open_slice.end, _Alignof(struct slice));
    if (open_slice.limit - start < bytes) {
        if (open_slice.limit) {
            count_filled_block();
        }
        if (!(start = wait_for_block(group))) {
            open_slice = (struct open_slice){0};
            return;
        }
        open_slice.limit = start + BLOCK_BYTES;
    }
    struct slice *slice = (struct slice *)start;
    u32 number = LOAD(group->slices) + 1;
    *slice = (struct slice){.number = number};
    STORE(open_slice.header->next, (u32)((u64)slice - BUFFER_START));
    /* Last, so that the recorder finds every slice up to the number that it has read. */
    STORE(group->slices, number);
    open_slice.header = slice;
    open_slice.end = (u8 *)(slice + 1);
}

RARE void begin_slice(struct group *group) {
    begin_slice_with_room(group, SMALLEST_SLICE_BYTES);
}

RARE bool leave_slice_open(struct thread *thread) {
    if (is_logging(thread) && open_slice.limit - open_slice.end < OPEN_SLICE_ROOM) {
        begin_slice_with_room(thread->group, OPEN_SLICE_ROOM + (long)sizeof(struct slice));
    }
    if (!log_begin(thread)) {
        return false;
    }
    open_slice.flags = SLICE_IS_OPEN;
    if (!log_commit(thread)) {
        open_slice.flags = 0;
    }
    return open_slice.flags;
}

/* If exactness has ended, the recorder does without the rest of the run, on which nobody else depends. */
RARE void close_slice(struct thread *thread) {
    open_slice.flags = 0;
    if (log_begin(thread)) {
        log_commit(thread);
    }
}
