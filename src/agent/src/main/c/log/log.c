/* The encoding of events that several parts of the agent log. */
#include "log/log.h"

RARE void log_next_block(struct thread *thread) {
    if (thread->mode == MODE_ALONE) {
        leave_exact(thread->group, REASON_BUFFER_FULL);
    }
    log_commit(thread);
    if (open_slice.end == open_slice.limit && open_slice.header && thread->mode != MODE_ALONE) {
        begin_slice(thread->group);
    }
    if (!log_begin(thread)) {
        open_slice = (struct open_slice){0};
        thread->log_cursor = thread->log_sink;
        thread->log_limit = thread->log_sink + sizeof thread->log_sink;
    }
}

static OUT_OF_LINE void log_across_blocks(struct thread *thread, const void *from, u64 bytes) {
    while (bytes && is_logging(thread)) {
        if (thread->log_cursor == thread->log_limit) {
            log_next_block(thread);
        }
        u64 part = MIN(bytes, (u64)(thread->log_limit - thread->log_cursor));
        if (guarded_copy(thread->log_cursor, from, part) != 0) {
            leave_exact(thread->group, REASON_UNSUPPORTED);
        }
        thread->log_cursor += part;
        from = (const u8 *)from + part;
        bytes -= part;
    }
}

void log_bytes(struct thread *thread, const void *from, u64 bytes) {
    if (UNLIKELY(bytes > (u64)(thread->log_limit - thread->log_cursor) || !is_logging(thread) ||
                 guarded_copy(thread->log_cursor, from, bytes) != 0)) {
        return log_across_blocks(thread, from, bytes);
    }
    thread->log_cursor += bytes;
}

RARE void log_spilt_fields(struct thread *thread, const u8 *start, const u8 *end) {
    log_across_blocks(thread, start, (u64)(end - start));
}

OUT_OF_LINE void log_varint(struct thread *thread, u64 value) {
    u8 spill[MOST_FIELD_BYTES];
    struct fields fields = begin_fields(thread, spill);
    put_varint(&fields, value);
    end_fields(thread, fields);
}

static OUT_OF_LINE void log_new_time(struct thread *thread, u64 stamp) {
    struct group *group = thread->group;
    u64 now_us = monotonic_ns(thread) / MICROSECOND_NS;
    u8 spill[MOST_FIELD_BYTES];
    struct fields fields = begin_fields(thread, spill);
    put_byte(&fields, EVENT_TIME);
    put_signed(&fields, (s64)(now_us - group->last_time_us));
    end_fields(thread, fields);
    group->last_time_stamp = stamp;
    group->last_time_us = now_us;
}

/* Call between log_begin and an event. */
void log_time(struct thread *thread) {
    u64 stamp = time_stamp(thread);
    if (UNLIKELY(stamp != thread->group->last_time_stamp) && thread->mode == MODE_HOLDER) {
        log_new_time(thread, stamp);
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

static bool begin_with_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count) {
    if (!log_begin(thread)) {
        return false;
    }
    log_header(thread, tag, count * sizeof *words);
    log_bytes(thread, words, count * sizeof *words);
    return true;
}

bool log_words(struct thread *thread, enum event_tag tag, const u64 *words, unsigned count) {
    return begin_with_words(thread, tag, words, count) && log_commit(thread);
}

RARE void log_context(struct thread *thread, enum event_tag tag) {
    if (log_begin(thread)) {
        const u64 words[] = {thread->tid, thread->is_at_call};
        save_context(thread);
        log_header(thread, tag, sizeof words + sizeof thread->registers + vector_state_bytes());
        log_bytes(thread, words, sizeof words);
        log_bytes(thread, &thread->registers, sizeof thread->registers);
        log_bytes(thread, vector_state(thread), vector_state_bytes());
        log_commit(thread);
    }
}

RARE void log_touch(struct thread *thread) {
    if (log_begin(thread)) {
        const u64 words[] = {thread->touch.address, thread->touch.is_write};
        log_header(thread, EVENT_TOUCH, sizeof words + sizeof thread->registers);
        log_bytes(thread, words, sizeof words);
        log_bytes(thread, &thread->registers, sizeof thread->registers);
        log_commit(thread);
    }
}

void log_instruction(struct thread *thread, const u64 *words, unsigned count) {
    if (begin_with_words(thread, EVENT_INSTRUCTION, words, count)) {
        log_commit_numbered(thread);
    }
}
