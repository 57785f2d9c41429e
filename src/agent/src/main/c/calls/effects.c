/* A call's event: its result, what it wrote, and checksums of what it sent. */
#include "calls/calls.h"
#include "log/log.h"

static void log_effect(struct thread *thread, enum effect kind, u8 source, u64 address, u64 bytes) {
    log_byte(thread, kind | source);
    if (source == EFFECT_EXPLICIT_ADDRESS) {
        log_varint(thread, address);
    }
    log_varint(thread, bytes);
}

static void log_write(struct thread *thread, u8 source, u64 address, u64 bytes, bool is_inline) {
    if (!is_inline) {
        log_memory(thread, address, bytes);
    } else if (bytes) {
        log_effect(thread, EFFECT_WRITE, source, address, bytes);
        log_bytes(thread, (const void *)address, bytes);
    }
}

static void log_writes(struct thread *thread, bool is_inline) {
    for (const struct piece *piece = thread->pieces; piece < thread->pieces + thread->piece_count; piece++) {
        if (!piece->vector_count) {
            log_write(thread, piece->source, piece->address, piece->capacity, is_inline);
            continue;
        }
        const struct iovec *vector = (const struct iovec *)piece->address;
        for (u64 left = piece->capacity; left; vector++) {
            u64 part = MIN(vector->length, left);
            log_write(thread, EFFECT_EXPLICIT_ADDRESS, vector->base, part, is_inline);
            left -= part;
        }
    }
}

static void log_sent(struct thread *thread, u8 source, u64 address, u64 bytes) {
    long checksum = bytes ? guarded_checksum((const void *)address, bytes) : GUARD_FAULTED;
    if (checksum != GUARD_FAULTED) {
        log_effect(thread, EFFECT_SENT, source, address, bytes);
        for (int shift = 0; shift < 32; shift += 8) {
            log_byte(thread, (u8)(checksum >> shift));
        }
    }
}

static void log_sent_vectors(struct thread *thread, u64 vectors, u64 count, u64 bytes) {
    struct iovec vector;
    for (u64 i = 0; i < count && bytes && read_program(&vector, vectors + i * sizeof vector, sizeof vector); i++) {
        u64 part = MIN(vector.length, bytes);
        log_sent(thread, EFFECT_EXPLICIT_ADDRESS, vector.base, part);
        bytes -= part;
    }
}

static void log_sent_output(struct thread *thread, const struct output *output, u64 result) {
    u64 address = call_argument(&thread->registers, output->argument);
    struct mmsghdr message;
    if (output->shape == SHAPE_SENT) {
        log_sent(thread, output->argument, address, result);
    } else if (output->shape == SHAPE_SENT_IOVEC) {
        log_sent_vectors(thread, address, call_argument(&thread->registers, output->count_argument), result);
    } else if (output->shape == SHAPE_SENT_MSGHDR && read_program(&message, address, sizeof message.header)) {
        log_sent_vectors(thread, message.header.vectors, message.header.vector_count, result);
    } else if (output->shape == SHAPE_SENT_MMSGHDR) {
        for (u64 i = 0; i < result && read_program(&message, address + i * sizeof message, sizeof message); i++) {
            log_sent_vectors(thread, message.header.vectors, message.header.vector_count, message.length);
        }
    }
}

void log_call(struct thread *thread, const struct call *call) {
    if (!log_begin(thread)) {
        return;
    }
    const struct call_row *row = call->row;
    u32 check = call_check(&thread->registers, (u64)call->number, row->argument_count);
    log_time(thread);
    log_byte(thread, EVENT_CALL);
    log_varint(thread, (u64)(u32)call->number << 3 | row->argument_count);
    log_byte(thread, (u8)check);
    log_byte(thread, (u8)(check >> 8));
    log_signed(thread, call->result);
    if (call->result > 0) {
        if (call->stream) {
            log_byte(thread, EFFECT_STREAM | call->stream);
            log_varint(thread, call->output_sequence);
        }
        for (int i = 0; i < MAX_OUTPUTS && row->outputs[i].shape != SHAPE_NONE; i++) {
            log_sent_output(thread, &row->outputs[i], (u64)call->result);
        }
    }
    u64 total = 0;
    for (u32 i = 0; i < thread->piece_count; i++) {
        total += thread->pieces[i].capacity;
    }
    if (total && total <= MAX_INLINE_BYTES) {
        log_writes(thread, true);
    }
    log_byte(thread, EFFECT_END);
    log_commit_numbered(thread);
    if (total > MAX_INLINE_BYTES) {
        log_writes(thread, false);
    }
}
