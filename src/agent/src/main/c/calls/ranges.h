/* The program's memory that a finished call has written, and that which it has sent. Inlined with their visitors. */
#pragma once

#include "calls/calls.h"

/* `source` is the argument that holds the address, or EFFECT_EXPLICIT_ADDRESS. */
typedef void range_visitor(struct thread *thread, void *state, u8 source, u64 address, u64 bytes);

static ALWAYS_INLINE void visit_written(struct thread *thread, range_visitor *visit, void *state) {
    for (const struct piece *piece = thread->pieces; piece < thread->pieces + thread->piece_count; piece++) {
        if (!piece->vector_count) {
            visit(thread, state, piece->source, piece->address, piece->capacity);
            continue;
        }
        const struct iovec *vector = (const struct iovec *)piece->address;
        for (u64 left = piece->capacity; left; vector++) {
            u64 part = MIN(vector->length, left);
            visit(thread, state, EFFECT_EXPLICIT_ADDRESS, vector->base, part);
            left -= part;
        }
    }
}

static ALWAYS_INLINE void visit_vectors(struct thread *thread, u64 vectors, u64 count, u64 bytes, range_visitor *visit,
                                        void *state) {
    struct iovec vector;
    for (u64 i = 0; i < count && bytes && read_program(&vector, vectors + i * sizeof vector, sizeof vector); i++) {
        u64 part = MIN(vector.length, bytes);
        visit(thread, state, EFFECT_EXPLICIT_ADDRESS, vector.base, part);
        bytes -= part;
    }
}

static ALWAYS_INLINE void visit_sent(struct thread *thread, const struct call *call, range_visitor *visit,
                                     void *state) {
    const struct output *output = call->row->outputs, *end = output + MAX_OUTPUTS;
    for (u64 result = (u64)call->result; call->result > 0 && output < end && output->shape != SHAPE_NONE; output++) {
        u64 address = call_argument(&thread->registers, output->argument);
        struct mmsghdr message;
        const struct msghdr *header = &message.header;
        if (output->shape == SHAPE_SENT) {
            visit(thread, state, output->argument, address, result);
        } else if (output->shape == SHAPE_SENT_IOVEC) {
            u64 count = call_argument(&thread->registers, output->count_argument);
            visit_vectors(thread, address, count, result, visit, state);
        } else if (output->shape == SHAPE_SENT_MSGHDR && read_program(&message, address, sizeof *header)) {
            visit_vectors(thread, header->vectors, header->vector_count, result, visit, state);
        } else if (output->shape == SHAPE_SENT_MMSGHDR) {
            for (u64 i = 0; i < result && read_program(&message, address + i * sizeof message, sizeof message); i++) {
                visit_vectors(thread, header->vectors, header->vector_count, message.length, visit, state);
            }
        }
    }
}
