/* Writing events. Only the token's holder logs; for everyone else log_begin says no. */
#pragma once

#include "recorder/agent.h"

void log_next_block(struct thread *thread);
void log_bytes(struct thread *thread, const void *from, u64 bytes);
void log_time(struct thread *thread);
void log_reach(struct thread *thread);
void log_memory(struct thread *thread, u64 address, u64 bytes);
void log_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count);
void log_context(struct thread *thread, enum event_tag tag);

#define LOG_WORDS(thread, tag, ...)                                                                                    \
    log_words(thread, tag, (const u64[]){__VA_ARGS__}, sizeof((const u64[]){__VA_ARGS__}) / sizeof(u64))

static inline u8 *queued_block(const struct group *group, u64 position) {
    u32 block = group->queue[position / BLOCK_BYTES % GROUP_QUEUE_LENGTH];
    return arena.blocks + (u64)(block < settings.block_count ? block : 0) * BLOCK_BYTES;
}

static inline bool log_begin(struct thread *thread) {
    struct group *group = thread->group;
    if (UNLIKELY(thread->mode != MODE_HOLDER || LOAD(group->state) != GROUP_RECORDING)) {
        return false;
    }
    u64 head = group->head;
    u64 room = -head % BLOCK_BYTES;
    thread->log_cursor = queued_block(group, head) + head % BLOCK_BYTES;
    thread->log_limit = thread->log_cursor + room;
    thread->log_position_at_limit = head + room;
    return true;
}

/* An event is complete before this check, so nothing that raced with the threads of a gap is ever published. */
static inline void log_commit(struct thread *thread) {
    if (LOAD(thread->group->state) == GROUP_RECORDING) {
        STORE(thread->group->head, thread->log_position_at_limit - (u64)(thread->log_limit - thread->log_cursor));
    }
}

/* For the events that have a number. */
static inline void log_commit_numbered(struct thread *thread) {
    this_process()->events++;
    log_commit(thread);
}

static inline void log_byte(struct thread *thread, u8 value) {
    if (UNLIKELY(thread->log_cursor == thread->log_limit)) {
        log_next_block(thread);
    }
    *thread->log_cursor++ = value;
}

static inline void log_varint(struct thread *thread, u64 value) {
    for (; value >= 0x80; value >>= 7) {
        log_byte(thread, (u8)(value | 0x80));
    }
    log_byte(thread, (u8)value);
}

static inline void log_signed(struct thread *thread, s64 value) {
    log_varint(thread, ((u64)value << 1) ^ (u64)(value >> 63));
}

static inline void log_header(struct thread *thread, enum event_tag tag, u64 bytes) {
    log_byte(thread, tag);
    log_varint(thread, bytes);
}
