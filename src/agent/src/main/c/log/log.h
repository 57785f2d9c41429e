/*
 * Writing events into this process's buffer, and getting that buffer from the recorder. Only the token's holder adds to
 * the group's stream, and a lone runner to the slice that it has left open. For everyone else log_begin says no, and a
 * call or a signal goes into the thread's own log.
 */
#pragma once

#include "core/core.h"

/* The latest slice of this process, the end of its published events, and that of its block. */
struct open_slice {
    struct slice *header; /* null if there is nowhere to write */
    u8 *end, *limit;
    u32 flags;
};
extern struct open_slice open_slice __attribute__((visibility("hidden")));

#define shared_buffer (*(struct event_buffer *)BUFFER_START)

static inline u8 *block_at(u32 number) {
    return shared_buffer.blocks + (u64)number * BLOCK_BYTES;
}

/* buffer.c */
void map_buffer(int descriptor);
bool offer_buffer(void); /* for the recorder to open, if it can */
void drop_buffer(void);
void begin_slice(struct group *group);
bool leave_slice_open(struct thread *thread); /* false if the thread does not log */
void close_slice(struct thread *thread);
long claim_observed_block(void); /* negative if there is none */

/* observed.c. The first returns room for the rest of the largest record, or null. */
u8 *begin_observed(struct thread *thread, enum observed_kind kind, u8 argument_count, u64 now_ns);
void commit_observed(struct thread *thread, const u8 *end);
void observe_signal(struct thread *thread, const siginfo_t *info, bool is_fatal);

static inline bool may_observe(void) {
    return !LOAD(local.is_leaving) && LOAD(local.slot) != NO_SLOT;
}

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
void log_spilt_fields(struct thread *thread, const u8 *start, const u8 *end);
void log_varint(struct thread *thread, u64 value);
void log_time(struct thread *thread);
void log_reach(struct thread *thread);
void log_memory(struct thread *thread, u64 address, u64 bytes);
bool log_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count);
void log_context(struct thread *thread, enum event_tag tag);
void log_touch(struct thread *thread);
void log_instruction(struct thread *thread, const u64 *words, unsigned count);

#define LOG_WORDS(thread, tag, ...)                                                                                    \
    log_words(thread, tag, (const u64[]){__VA_ARGS__}, sizeof((const u64[]){__VA_ARGS__}) / sizeof(u64))

static inline bool is_logging(const struct thread *thread) {
    return LOAD(thread->group->state) == GROUP_EXACT && open_slice.header;
}

static inline bool log_begin(struct thread *thread) {
    if (UNLIKELY((thread->mode != MODE_HOLDER && thread->mode != MODE_ALONE) || !is_logging(thread))) {
        return false;
    }
    thread->log_cursor = open_slice.end;
    thread->log_limit = open_slice.limit;
    return true;
}

/* An event is complete before this check, so nothing that raced with threads that run free is ever published. */
static inline bool log_commit(struct thread *thread) {
    if (!is_logging(thread)) {
        return false;
    }
    open_slice.end = thread->log_cursor;
    STORE(open_slice.header->bytes, (u32)(open_slice.end - (u8 *)(open_slice.header + 1)) | open_slice.flags);
    return true;
}

/* For the events that have a number. */
static inline bool log_commit_numbered(struct thread *thread) {
    this_process()->events++;
    return log_commit(thread);
}

static inline void log_byte(struct thread *thread, u8 value) {
    if (UNLIKELY(thread->log_cursor == thread->log_limit)) {
        log_next_block(thread);
    }
    *thread->log_cursor++ = value;
}

/*
 * The small fields of an event are put together through a pointer that stays in a register. That is in place, or else
 * in `spill` if the block is nearly full.
 */
enum { MOST_FIELD_BYTES = 48 };
struct fields {
    u8 *start, *end;
    bool is_spilt;
};

static ALWAYS_INLINE struct fields begin_fields(struct thread *thread, u8 spill[MOST_FIELD_BYTES]) {
    bool is_spilt = thread->log_limit - thread->log_cursor < MOST_FIELD_BYTES;
    u8 *start = is_spilt ? spill : thread->log_cursor;
    return (struct fields){start, start, is_spilt};
}

static ALWAYS_INLINE void end_fields(struct thread *thread, struct fields fields) {
    if (UNLIKELY(fields.is_spilt)) {
        log_spilt_fields(thread, fields.start, fields.end);
    } else {
        thread->log_cursor = fields.end;
    }
}

static ALWAYS_INLINE void put_byte(struct fields *fields, u8 value) {
    *fields->end++ = value;
}

static ALWAYS_INLINE void put_little_endian(struct fields *fields, u32 value, unsigned bytes) {
    __builtin_memcpy(fields->end, &value, sizeof value);
    fields->end += bytes;
}

static ALWAYS_INLINE void put_varint(struct fields *fields, u64 value) {
    for (; value >= 0x80; value >>= 7) {
        put_byte(fields, (u8)(value | 0x80));
    }
    put_byte(fields, (u8)value);
}

static ALWAYS_INLINE void put_signed(struct fields *fields, s64 value) {
    put_varint(fields, ((u64)value << 1) ^ (u64)(value >> 63));
}

static inline void log_header(struct thread *thread, enum event_tag tag, u64 bytes) {
    log_byte(thread, tag);
    log_varint(thread, bytes);
}
