/*
 * A group's events fill blocks from the arena's common pool, so one busy process can use all the room that idle ones
 * leave. The group's queue lists its blocks in order, and the recorder frees them as it drains.
 */
#include "recorder/log.h"

static long claim_block(void) {
    for (u32 word = 0; word * 64 < settings.block_count; word++) {
        u64 used;
        while (~(used = LOAD(arena.used_blocks[word]))) {
            u32 bit = (u32)__builtin_ctzl(~used);
            if (word * 64 + bit >= settings.block_count) {
                break;
            }
            if (SWAP_IF(arena.used_blocks[word], used, used | 1UL << bit)) {
                return word * 64 + bit;
            }
        }
    }
    return -1;
}

static long wait_for_block(struct group *group) {
    struct patience patience = {0};
    long block = -1;
    while (LOAD(group->state) == GROUP_RECORDING) {
        if (group->blocks_claimed - LOAD(group->blocks_drained) < GROUP_QUEUE_LENGTH && (block = claim_block()) >= 0) {
            break;
        }
        if (!settings.waits_for_recorder || !keeps_waiting_for_recorder(&patience, 0)) {
            declare_gap(group, GAP_BUFFER_FULL);
            break;
        }
        STORE(group->holder_awaits_recorder, 1);
        ring_doorbell();
        sleep_on(&group->state, GROUP_RECORDING, MILLISECOND_NS);
        patience.waited_ns += MILLISECOND_NS;
    }
    STORE(group->holder_awaits_recorder, 0);
    return block;
}

/* Each wake-up costs the recorder about as much as a block does, so a few may collect while there is much room. */
static u32 blocks_to_collect(void) {
    bool is_filling_up = !~LOAD(arena.used_blocks[0]);
    return is_filling_up ? 0 : MIN(settings.block_count / 32, 3U);
}

RARE void log_next_block(struct thread *thread) {
    struct group *group = thread->group;
    u64 position = thread->log_position_at_limit;
    log_commit(thread);
    if (group->blocks_claimed - LOAD(group->blocks_drained) > blocks_to_collect()) {
        ring_doorbell();
    }
    long block = wait_for_block(group);
    if (block < 0) {
        thread->log_cursor = thread->log_sink;
        thread->log_limit = thread->log_sink + sizeof thread->log_sink;
        return;
    }
    group->queue[position / BLOCK_BYTES % GROUP_QUEUE_LENGTH] = (u16)block;
    STORE(group->blocks_claimed, group->blocks_claimed + 1);
    thread->log_cursor = arena.blocks + block * BLOCK_BYTES;
    thread->log_limit = thread->log_cursor + BLOCK_BYTES;
    thread->log_position_at_limit = position + BLOCK_BYTES;
}

void log_bytes(struct thread *thread, const void *from, u64 bytes) {
    while (bytes && LOAD(thread->group->state) == GROUP_RECORDING) {
        if (thread->log_cursor == thread->log_limit) {
            log_next_block(thread);
        }
        u64 part = MIN(bytes, (u64)(thread->log_limit - thread->log_cursor));
        if (guarded_copy(thread->log_cursor, from, part) != 0) {
            declare_gap(thread->group, GAP_UNSUPPORTED);
        }
        thread->log_cursor += part;
        from = (const u8 *)from + part;
        bytes -= part;
    }
}

/* Call between log_begin and an event. */
void log_time(struct thread *thread) {
    struct group *group = thread->group;
    u64 stamp = time_stamp(thread);
    if (stamp != group->last_time_stamp) {
        u64 now_us = monotonic_ns(thread) / MICROSECOND_NS;
        log_byte(thread, EVENT_TIME);
        log_signed(thread, (s64)(now_us - group->last_time_us));
        group->last_time_stamp = stamp;
        group->last_time_us = now_us;
    }
}

/* Makes replay run this thread up to its call, before an event that is not the call's own. */
void log_reach(struct thread *thread) {
    if (log_begin(thread)) {
        log_byte(thread, EVENT_REACH);
        log_commit(thread);
    }
}

RARE void log_memory(struct thread *thread, u64 address, u64 bytes) {
    while (bytes && log_begin(thread)) {
        u64 part = MIN(bytes, (u64)MAX_INLINE_BYTES);
        log_header(thread, EVENT_MEMORY, sizeof address + part);
        log_bytes(thread, &address, sizeof address);
        log_bytes(thread, (const void *)address, part);
        log_commit(thread);
        address += part;
        bytes -= part;
    }
}

void log_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count) {
    if (log_begin(thread)) {
        log_header(thread, tag, count * sizeof *words);
        log_bytes(thread, words, count * sizeof *words);
        log_commit(thread);
    }
}

RARE void log_context(struct thread *thread, enum event_tag tag) {
    if (log_begin(thread)) {
        const u64 words[] = {thread->tid, thread->is_at_call};
        save_context(thread);
        log_header(thread, tag, sizeof words + sizeof thread->registers + settings.xsave_bytes);
        log_bytes(thread, words, sizeof words);
        log_bytes(thread, &thread->registers, sizeof thread->registers);
        log_bytes(thread, thread->xsave, settings.xsave_bytes);
        log_commit(thread);
    }
}
