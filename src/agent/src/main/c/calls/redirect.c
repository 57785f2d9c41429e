/*
 * Points a call's output arguments at scratch space. While the call blocks, another thread runs, or a checkpoint is
 * taken; neither may see the kernel's writes before the stream does. Where the program's memory cannot be read, the
 * pointer stays as it is, and the kernel reports the fault.
 */
#include "calls/calls.h"
#include <linux/fcntl.h>

/* A batch is cut to this many messages, which callers must expect anyway. */
enum { MAX_MESSAGES = 64, DIRECT_IO_ALIGNMENT = 512, WORD_ALIGNMENT = 8 };

enum { FD_SET_BITS = 1024, MSG_TRUNC = 0x20 };

struct ifconf {
    u32 length;
    u64 buffer;
};

static struct piece *add_piece(struct thread *thread, u64 address, void *copy, u64 capacity) {
    struct piece *piece = &thread->pieces[thread->piece_count++];
    *piece = (struct piece){.address = address, .copy = copy, .capacity = capacity, .source = EFFECT_EXPLICIT_ADDRESS};
    return piece;
}

void add_piece_in_place(struct thread *thread, u64 address, u64 bytes) {
    add_piece(thread, address, NULL, bytes);
}

/*
 * A buffer that the kernel only writes. The kernel must meet a fault where it would have, or it would use up data that
 * cannot be delivered. Without room, the buffer is written in place and the token is kept.
 */
static struct piece *redirect_writable(struct thread *thread, u64 *pointer, u64 capacity, u64 writable) {
    u64 address = *pointer;
    if (capacity && !writable) {
        return add_piece(thread, address, NULL, 0);
    }
    u64 alignment = address % DIRECT_IO_ALIGNMENT ? WORD_ALIGNMENT : PAGE_BYTES;
    void *copy = UNLIKELY(writable < capacity) ? allocate_scratch_before_hole(thread, writable)
                                               : allocate_scratch(thread, capacity, alignment);
    if (copy) {
        *pointer = (u64)copy;
    } else {
        thread->writes_in_place = true;
    }
    return add_piece(thread, address, copy, writable);
}

static struct piece *redirect_buffer(struct thread *thread, u64 *pointer, u64 capacity) {
    return redirect_writable(thread, pointer, capacity, writable_bytes(*pointer, capacity));
}

static void *copy_in(struct thread *thread, u64 address, u64 bytes) {
    void *copy = allocate_scratch(thread, bytes, WORD_ALIGNMENT);
    return copy && read_program(copy, address, bytes) ? copy : NULL;
}

/* Memory that the kernel may also read, or write only in part. */
static struct piece *redirect_structure(struct thread *thread, u64 *pointer, u64 bytes) {
    u64 address = *pointer;
    void *copy = copy_in(thread, address, bytes);
    if (!copy) {
        thread->has_bad_pointer = true;
        return NULL;
    }
    *pointer = (u64)copy;
    return add_piece(thread, address, copy, bytes);
}

void redirect_fixed(struct thread *thread, u64 *pointer, u64 bytes) {
    redirect_structure(thread, pointer, bytes);
}

/* The kernel gets one buffer, which is scattered afterwards. */
static RARE struct piece *redirect_vectors(struct thread *thread, u64 *pointer, u64 *count) {
    struct iovec *vectors =
        *count && *count <= MAX_VECTORS ? copy_in(thread, *pointer, *count * sizeof *vectors) : NULL;
    if (!vectors) {
        return NULL;
    }
    struct iovec *single = allocate_scratch(thread, sizeof *single, WORD_ALIGNMENT);
    u64 total = 0, writable = 0;
    for (u64 i = 0; i < *count; i++) {
        u64 length = MIN(vectors[i].length, (u64)LARGE_SCRATCH_BYTES + 1);
        writable += writable == total ? writable_bytes(vectors[i].base, length) : 0;
        total += length;
    }
    const struct iovec *first = vectors;
    while (total && !first->length) {
        first++;
    }
    u64 buffer = first->base;
    struct piece *piece = redirect_writable(thread, &buffer, single ? total : ~0UL, single ? writable : ~0UL);
    piece->address = (u64)vectors;
    piece->vector_count = (u32)*count;
    piece->result_unit = 1;
    if (piece->copy) {
        *single = (struct iovec){buffer, total};
        *pointer = (u64)single;
        *count = 1;
    }
    return piece;
}

/* `copy` is the kernel's; `length` is null where the call's result gives it. */
static RARE void redirect_message(struct thread *thread, u64 address, struct msghdr *copy, const u32 *length) {
    if (copy->name) {
        redirect_buffer(thread, &copy->name, MIN(copy->name_length, (u32)PAGE_BYTES))->length = &copy->name_length;
        add_piece(thread, address + offsetof(struct msghdr, name_length), &copy->name_length, sizeof(u32));
    }
    /* The kernel leaves the padding between control messages as it was. */
    struct piece *control = copy->control ? redirect_structure(thread, &copy->control, copy->control_length) : NULL;
    if (control) {
        control->length = (const u32 *)&copy->control_length;
    }
    add_piece(thread, address + offsetof(struct msghdr, control_length), &copy->control_length,
              sizeof copy->control_length + sizeof copy->flags);
    struct piece *data = redirect_vectors(thread, &copy->vectors, &copy->vector_count);
    if (data) {
        data->length = length;
    }
}

static RARE void redirect_messages(struct thread *thread, u64 *pointer, u64 *count, bool receives) {
    u64 address = *pointer;
    *count = MIN((u32)*count, (u32)MAX_MESSAGES);
    struct mmsghdr *copy = copy_in(thread, address, *count * sizeof *copy);
    if (!copy) {
        return;
    }
    *pointer = (u64)copy;
    for (u32 i = 0; i < *count; i++, address += sizeof *copy) {
        u32 first = thread->piece_count;
        if (receives) {
            redirect_message(thread, address, &copy[i].header, &copy[i].length);
        }
        add_piece(thread, address + offsetof(struct mmsghdr, length), &copy[i].length, sizeof(u32));
        for (; first < thread->piece_count; first++) {
            thread->pieces[first].needed_result = (u8)(i + 1);
        }
    }
}

static void redirect_with_length(struct thread *thread, u64 *pointer, u64 *length_pointer) {
    struct piece *length = *length_pointer ? redirect_structure(thread, length_pointer, sizeof(u32)) : NULL;
    if (!length) {
        return;
    }
    const u32 *capacity = (const u32 *)length->copy;
    length->also_on_failure = true;
    if (*pointer && (int)*capacity > 0) {
        /* Some socket options read the buffer first. It may be shorter than claimed, so a failed copy is no error. */
        struct piece *buffer = redirect_buffer(thread, pointer, *capacity);
        buffer->length = capacity;
        if (buffer->copy) {
            read_program(buffer->copy, buffer->address, *capacity);
        }
    }
}

static RARE void redirect_interface_list(struct thread *thread, u64 *pointer) {
    struct piece *header = redirect_structure(thread, pointer, sizeof(struct ifconf));
    if (header) {
        struct ifconf *copy = (struct ifconf *)header->copy;
        header->capacity = sizeof copy->length;
        if (copy->buffer) {
            redirect_buffer(thread, &copy->buffer, copy->length)->length = &copy->length;
        }
    }
}

static RARE void redirect_shortened_vector(struct thread *thread, u64 *pointer) {
    u64 address = *pointer;
    struct iovec *copy = copy_in(thread, address, sizeof *copy);
    if (copy) {
        *pointer = (u64)copy;
        add_piece(thread, address + offsetof(struct iovec, length), &copy->length, sizeof copy->length);
        redirect_buffer(thread, &copy->base, copy->length)->length = (const u32 *)&copy->length;
    }
}

/* The kernel writes in place. Copying the bytes onto themselves afterwards finds how many it can have written. */
static struct piece *add_writable_part(struct thread *thread, u64 address, u64 bytes) {
    return add_piece(thread, address, (void *)address, bytes);
}

static u64 bit_set_bytes(u64 count) {
    return ALIGN_UP((u64)(u32)count, 64) / 8;
}

static struct piece *redirect_output(struct thread *thread, const struct output *output, u64 *pointer, u64 *count) {
    struct piece *piece;
    switch (output->shape) {
    case SHAPE_FIXED:
        return redirect_structure(thread, pointer, output->size);
    case SHAPE_RESULT:
        /* Counts are often ints, with rubbish in the upper half; no call moves more than 2 GiB. */
        piece = redirect_buffer(thread, pointer, (*count >> 32 ? 1UL << 32 : *count) * output->size + output->extra);
        piece->result_unit = output->size;
        piece->result_extra = output->extra;
        return piece;
    case SHAPE_ARRAY:
        return redirect_structure(thread, pointer, (u64)(u32)*count * output->size + output->extra);
    case SHAPE_BITS:
        return redirect_structure(thread, pointer, bit_set_bytes(*count));
    case SHAPE_PAGE_VECTOR:
        return redirect_structure(thread, pointer, ALIGN_UP(*count, PAGE_BYTES) / PAGE_BYTES);
    case SHAPE_IOVEC:
        redirect_vectors(thread, pointer, count);
        return NULL;
    case SHAPE_MSGHDR: {
        struct msghdr *copy = copy_in(thread, *pointer, sizeof *copy);
        if (copy) {
            redirect_message(thread, *pointer, copy, NULL);
            *pointer = (u64)copy;
        }
        return NULL;
    }
    case SHAPE_MMSGHDR:
    case SHAPE_SENT_MMSGHDR:
        redirect_messages(thread, pointer, count, output->shape == SHAPE_MMSGHDR);
        return NULL;
    case SHAPE_SHORTENED_IOVEC:
        redirect_shortened_vector(thread, pointer);
        return NULL;
    case SHAPE_IFCONF:
        redirect_interface_list(thread, pointer);
        return NULL;
    default:
        return NULL;
    }
}

/* Select rejects a closed descriptor only if the kernel's table has a slot for it. */
static bool has_descriptor_slot(struct thread *thread, const struct call *call, u32 descriptor) {
    u64 bytes = descriptor / 8 + sizeof(u64), no_time[2] = {0, 0};
    u8 *set = allocate_scratch(thread, bytes, WORD_ALIGNMENT);
    if (!set || kernel(fcntl, descriptor, F_GETFD) >= 0) {
        return true;
    }
    memset(set, 0, bytes);
    set[descriptor / 8] = (u8)(1 << descriptor % 8);
    /* The program's own kind of select, which its sandbox allows. Another thread may open the descriptor meanwhile. */
    return raw_call(call->number, descriptor + 1, (u64)set, 0, 0, (u64)no_time, 0) == -EBADF ||
           kernel(fcntl, descriptor, F_GETFD) >= 0;
}

/* The kernel stops at the end of its table, so select(getdtablesize(), ...) works with sets of the ordinary size. */
static RARE void limit_descriptor_count(struct thread *thread, struct call *call) {
    u64 *count = &call->arguments[0];
    for (long limit = FD_SET_BITS; limit < (int)*count; limit *= 2) {
        if (!has_descriptor_slot(thread, call, (u32)limit)) {
            *count = (u64)limit;
        }
    }
}

static bool may_discard_data(const struct call *call) {
    if (call->number == __NR_recvmsg) {
        return call->arguments[2] & MSG_TRUNC;
    }
    return (call->number == __NR_recvfrom || call->number == __NR_recvmmsg) && call->arguments[3] & MSG_TRUNC;
}

/* With MSG_TRUNC, TCP counts bytes that it does not write, as a supervisor may. Then what was there is copied back. */
static RARE void preload_buffers(const struct thread *thread) {
    for (const struct piece *piece = thread->pieces; piece < thread->pieces + thread->piece_count; piece++) {
        const struct iovec whole = {piece->address, piece->capacity};
        const struct iovec *vector = piece->vector_count ? (const struct iovec *)piece->address : &whole;
        for (u64 done = 0; piece->copy && piece->result_unit && done < piece->capacity; vector++) {
            u64 part = MIN(vector->length, piece->capacity - done);
            read_program(piece->copy + done, vector->base, part);
            done += part;
        }
    }
}

void redirect_outputs(struct thread *thread, struct call *call) {
    if (call->number == __NR_select || call->number == __NR_pselect6) {
        limit_descriptor_count(thread, call);
    }
    const struct output *output = call->row->outputs;
    for (; output < call->row->outputs + MAX_OUTPUTS && output->shape != SHAPE_NONE; output++) {
        u64 *pointer = &call->arguments[output->argument], *count = &call->arguments[output->count_argument];
        if (output->shape == SHAPE_LENGTH_POINTER) {
            redirect_with_length(thread, pointer, count);
        } else if (*pointer && *pointer == call_argument(&thread->registers, output->argument)) {
            bool may_be_read_only = call->keeps_token && output->flags & OUTPUT_IF_WRITABLE;
            struct piece *piece =
                may_be_read_only ? add_writable_part(thread, *pointer,
                                                     output->shape == SHAPE_BITS ? bit_set_bytes(*count) : output->size)
                                 : redirect_output(thread, output, pointer, count);
            if (piece) {
                piece->source = output->argument;
                piece->also_on_failure = output->flags & OUTPUT_ALSO_ON_FAILURE;
                piece->ignores_fault = output->flags & OUTPUT_IF_WRITABLE;
                /* With WNOHANG and no child to report, nothing is written. */
                piece->needed_result = call->number == __NR_wait4;
                /* A call that keeps the token can write in place, and may read more of a structure than it writes. */
                if (call->keeps_token && !may_be_read_only) {
                    *pointer = piece->address;
                    piece->copy = NULL;
                }
            }
        }
    }
    if (UNLIKELY(may_discard_data(call) || is_referred(call))) {
        preload_buffers(thread);
    }
}
