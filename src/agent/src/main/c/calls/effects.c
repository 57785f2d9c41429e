/* A call's event: its result, what it wrote, and checksums of what it sent. */
#include "calls/ranges.h"
#include "log/log.h"
#include "token/token.h"

static void log_effect(struct thread *thread, enum effect kind, u8 source, u64 address, u64 bytes) {
    log_byte(thread, kind | source);
    if (source == EFFECT_EXPLICIT_ADDRESS) {
        log_varint(thread, address);
    }
    log_varint(thread, bytes);
}

static void log_write(struct thread *thread, void *unused, u8 source, u64 address, u64 bytes) {
    (void)unused;
    if (bytes) {
        log_effect(thread, EFFECT_WRITE, source, address, bytes);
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
        log_effect(thread, EFFECT_SENT, source, address, bytes);
        for (int shift = 0; shift < 32; shift += 8) {
            log_byte(thread, (u8)(checksum >> shift));
        }
    }
}

bool log_call(struct thread *thread, const struct call *call) {
    if (!log_begin(thread)) {
        return false;
    }
    const struct call_row *row = call->row;
    u32 check = call_check(&thread->registers, (u64)call->number, row->argument_count);
    log_time(thread);
    log_byte(thread, EVENT_CALL);
    log_varint(thread, (u64)(u32)call->number << 3 | row->argument_count);
    log_byte(thread, (u8)check);
    log_byte(thread, (u8)(check >> 8));
    log_signed(thread, call->result);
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
    log_byte(thread, EFFECT_END);
    bool is_logged = log_commit_numbered(thread);
    if (total > MAX_INLINE_BYTES) {
        expect_large_event(thread, total);
        visit_written(thread, log_large_write, NULL);
    }
    return is_logged;
}
