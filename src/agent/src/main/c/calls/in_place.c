/*
 * A process that is only ever observed needs no scratch space: the kernel writes to the program's own memory, and what
 * it has written is worked out afterwards, as far as an observed record has room for it.
 */
#include "calls/calls.h"

/* Direct I/O needs as much, of addresses and lengths. */
enum { SECTOR_BYTES = 512 };

static void add_range(struct thread *thread, u64 address, u64 bytes) {
    if (address && bytes && thread->piece_count < MOST_EXCERPTS) {
        add_piece_in_place(thread, address, bytes);
        thread->pieces[thread->piece_count - 1].also_on_failure = true;
    }
}

/* A device writes with no page fault, so write tracking misses a page that was protected while the read was under way.
 */
static void add_data(struct thread *thread, u64 address, u64 bytes) {
    add_range(thread, address, bytes);
    if (UNLIKELY(address % SECTOR_BYTES == 0 && bytes >= SECTOR_BYTES)) {
        for (u64 at = address; at < address + bytes && guarded_touch((void *)at) == 0;) {
            at = PAGE_START(at) + PAGE_BYTES;
        }
    }
}

static void add_vectors(struct thread *thread, u64 vectors, u64 count, u64 bytes) {
    struct iovec vector;
    for (u64 i = 0; i < count && bytes && read_program(&vector, vectors + i * sizeof vector, sizeof vector); i++) {
        add_data(thread, vector.base, MIN(vector.length, bytes));
        bytes -= MIN(vector.length, bytes);
    }
}

static RARE void add_message(struct thread *thread, const struct msghdr *header, u64 bytes, u32 name_room) {
    add_vectors(thread, header->vectors, header->vector_count, bytes);
    add_range(thread, header->name, MIN(header->name_length, name_room));
    add_range(thread, header->control, header->control_length);
}

static void add_output(struct thread *thread, const struct output *output, u64 result, u32 name_room) {
    u64 address = call_argument(&thread->registers, output->argument);
    u64 count = call_argument(&thread->registers, output->count_argument);
    struct mmsghdr message;
    u32 length;
    switch (output->shape) {
    case SHAPE_FIXED:
        return add_range(thread, address, output->size);
    case SHAPE_RESULT:
        return add_data(thread, address, MIN(result, count) * output->size + output->extra);
    case SHAPE_ARRAY:
        return add_range(thread, address, (u64)(u32)count * output->size + output->extra);
    case SHAPE_BITS:
        return add_range(thread, address, ALIGN_UP((u64)(u32)count, 64) / 8);
    case SHAPE_PAGE_VECTOR:
        return add_range(thread, address, ALIGN_UP(count, PAGE_BYTES) / PAGE_BYTES);
    case SHAPE_LENGTH_POINTER:
        if (count && read_program(&length, count, sizeof length)) {
            add_range(thread, count, sizeof length);
            add_range(thread, address, MIN(length, name_room));
        }
        return;
    case SHAPE_IOVEC:
        return add_vectors(thread, address, count, result);
    case SHAPE_MSGHDR:
        if (read_program(&message.header, address, sizeof message.header)) {
            add_message(thread, &message.header, result, name_room);
        }
        return;
    case SHAPE_MMSGHDR:
        for (u64 i = 0; i < MIN(result, (u64)MOST_EXCERPTS) &&
                        read_program(&message, address + i * sizeof message, sizeof message);
             i++) {
            add_message(thread, &message.header, message.length, name_room);
        }
        return;
    }
}

/* The kernel replaces it with the length of the whole name or option. In a batch, the first message stands for all. */
u32 room_for_name(const struct call *call) {
    u32 room = 0;
    const struct output *output = call->row->outputs;
    for (; output < call->row->outputs + MAX_OUTPUTS && output->shape != SHAPE_NONE; output++) {
        if (output->shape == SHAPE_LENGTH_POINTER && call->arguments[output->count_argument]) {
            read_program(&room, call->arguments[output->count_argument], sizeof room);
        } else if (output->shape == SHAPE_MSGHDR || output->shape == SHAPE_MMSGHDR) {
            read_program(&room, call->arguments[output->argument] + offsetof(struct msghdr, name_length), sizeof room);
        }
    }
    return room;
}

void find_outputs_in_place(struct thread *thread, const struct call *call, long result, u32 name_room) {
    const struct output *output = call->row->outputs;
    for (; output < call->row->outputs + MAX_OUTPUTS && output->shape != SHAPE_NONE; output++) {
        bool is_written = is_error(result) ? output->flags & OUTPUT_ALSO_ON_FAILURE && result != -CALL_NOT_MADE
                                           : result > 0 || call->number != __NR_wait4;
        if (is_written) {
            add_output(thread, output, is_error(result) ? 0 : (u64)result, name_room);
        }
    }
}
