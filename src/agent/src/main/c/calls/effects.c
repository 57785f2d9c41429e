/* A call's event: its result, what it wrote, and checksums of what it sent. */
#include "calls/ranges.h"
#include "log/log.h"
#include "token/token.h"

static ALWAYS_INLINE void put_effect(struct fields *fields, enum effect kind, u8 source, u64 address, u64 bytes) {
    put_byte(fields, kind | source);
    if (source == EFFECT_EXPLICIT_ADDRESS) {
        put_varint(fields, address);
    }
    put_varint(fields, bytes);
}

static void log_write(struct thread *thread, void *unused, u8 source, u64 address, u64 bytes) {
    (void)unused;
    if (bytes) {
        u8 spill[MOST_FIELD_BYTES];
        struct fields fields = begin_fields(thread, spill);
        put_effect(&fields, EFFECT_WRITE, source, address, bytes);
        end_fields(thread, fields);
        log_bytes(thread, (const void *)address, bytes);
    }
}

static void log_large_write(struct thread *thread, void *unused, u8 source, u64 address, u64 bytes) {
    (void)unused, (void)source;
    log_memory(thread, address, bytes);
}

static void log_sent(struct thread *thread, void *unused, u8 source, u64 address, u64 bytes) {
    (void)unused;
    long checksum = bytes ? guarded_checksum((const void *)address, bytes) : GUARD_FAULTED;
    if (checksum != GUARD_FAULTED) {
        u8 spill[MOST_FIELD_BYTES];
        struct fields fields = begin_fields(thread, spill);
        put_effect(&fields, EFFECT_SENT, source, address, bytes);
        put_little_endian(&fields, (u32)checksum, sizeof(u32));
        end_fields(thread, fields);
    }
}

static ALWAYS_INLINE bool begin_call_event(struct thread *thread, const struct call *call, long result) {
    if (UNLIKELY(!log_begin(thread))) {
        return false;
    }
    u8 argument_count = call->row->argument_count, spill[MOST_FIELD_BYTES];
    log_time(thread);
    struct fields fields = begin_fields(thread, spill);
    put_byte(&fields, EVENT_CALL);
    put_varint(&fields, (u64)(u32)call->number << 3 | argument_count);
    put_little_endian(&fields, call_check(&thread->registers, (u64)call->number, argument_count), sizeof(u16));
    put_signed(&fields, result);
    end_fields(thread, fields);
    return true;
}

static ALWAYS_INLINE bool end_call_event(struct thread *thread) {
    log_byte(thread, EFFECT_END);
    return log_commit_numbered(thread);
}

static ALWAYS_INLINE bool end_with_result(struct thread *thread, long result) {
    if (UNLIKELY(!end_call_event(thread))) {
        return false;
    }
    set_call_result(&thread->registers, (u64)result);
    return true;
}

bool log_bare_call(struct thread *thread, const struct call *call, long result) {
    return begin_call_event(thread, call, result) && end_with_result(thread, result);
}

bool log_receipt(struct thread *thread, const struct call *call, long bytes) {
    if (!begin_call_event(thread, call, bytes)) {
        return false;
    }
    log_write(thread, NULL, 1, call->arguments[1], (u64)bytes);
    return end_with_result(thread, bytes);
}

/* The vectors have been sent whole. */
bool log_sending(struct thread *thread, const struct call *call, long bytes, const struct iovec *vectors) {
    if (!begin_call_event(thread, call, bytes)) {
        return false;
    }
    u8 source = call->number == __NR_writev ? EFFECT_EXPLICIT_ADDRESS : 1;
    for (u64 left = (u64)bytes; left; left -= vectors++->length) {
        log_sent(thread, NULL, source, vectors->base, vectors->length);
    }
    return end_with_result(thread, bytes);
}

bool log_call(struct thread *thread, const struct call *call) {
    if (!begin_call_event(thread, call, call->result)) {
        return false;
    }
    if (call->result > 0 && call->stream) {
        log_byte(thread, EFFECT_STREAM | call->stream);
        log_varint(thread, call->output_sequence);
    }
    visit_sent(thread, call, log_sent, NULL);
    u64 total = 0;
    for (u32 i = 0; i < thread->piece_count; i++) {
        total += thread->pieces[i].capacity;
    }
    if (total && total <= MAX_INLINE_BYTES) {
        visit_written(thread, log_write, NULL);
    }
    bool is_logged = end_call_event(thread);
    if (total > MAX_INLINE_BYTES) {
        expect_large_event(thread, total);
        visit_written(thread, log_large_write, NULL);
    }
    return is_logged;
}
