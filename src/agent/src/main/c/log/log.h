/*
 * Writing events into this process's buffer, and getting that buffer from the recorder. Only the token's holder logs;
 * for everyone else log_begin says no.
 */
#pragma once

#include "core/core.h"

/* The latest slice of this process, the end of its published events, and that of its block. */
struct open_slice {
    struct slice *header; /* null if there is nowhere to write */
    u8 *end, *limit;
};
extern struct open_slice open_slice __attribute__((visibility("hidden")));

/* buffer.c */
void map_buffer(int descriptor);
void drop_buffer(void);
void begin_slice(struct group *group);

/* introduction.c */
void introduce_process(struct thread *thread);
void begin_fork(void);
void end_fork(bool is_child);

/* probed_lines.c */
void note_probed_line(struct thread *thread, u64 address);
void log_probed_lines(struct thread *thread); /* at a moment that the stream shows */

/* log.c */
void log_next_block(struct thread *thread);
void log_bytes(struct thread *thread, const void *from, u64 bytes);
void log_time(struct thread *thread);
void log_reach(struct thread *thread);
void log_memory(struct thread *thread, u64 address, u64 bytes);
void log_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count);
void log_context(struct thread *thread, enum event_tag tag);
void log_instruction(struct thread *thread, const u64 *words, unsigned count);

#define LOG_WORDS(thread, tag, ...)                                                                                    \
    log_words(thread, tag, (const u64[]){__VA_ARGS__}, sizeof((const u64[]){__VA_ARGS__}) / sizeof(u64))

static inline bool is_logging(const struct thread *thread) {
    return LOAD(thread->group->state) == GROUP_RECORDING && open_slice.header;
}

static inline bool log_begin(struct thread *thread) {
    if (UNLIKELY(thread->mode != MODE_HOLDER || !is_logging(thread))) {
        return false;
    }
    thread->log_cursor = open_slice.end;
    thread->log_limit = open_slice.limit;
    return true;
}

/* An event is complete before this check, so nothing that raced with the threads of a gap is ever published. */
static inline void log_commit(struct thread *thread) {
    if (is_logging(thread)) {
        open_slice.end = thread->log_cursor;
        STORE(open_slice.header->bytes, (u32)(open_slice.end - (u8 *)(open_slice.header + 1)));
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
