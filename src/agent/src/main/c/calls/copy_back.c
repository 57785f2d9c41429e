/* After a call, its outputs go from scratch space to the program. */
#include "calls/calls.h"
#include <linux/fs.h>

static u64 written_bytes(const struct piece *piece, long result) {
    if (is_error(result) ? !piece->also_on_failure : result < piece->needed_result) {
        return 0;
    }
    if (piece->length) {
        return MIN((u64)*piece->length, piece->capacity);
    }
    if (piece->result_unit) {
        return is_error(result) ? 0 : MIN((u64)result * piece->result_unit + piece->result_extra, piece->capacity);
    }
    return piece->capacity;
}

static RARE bool scatter(const struct piece *piece) {
    const struct iovec *vector = (const struct iovec *)piece->address;
    for (u64 done = 0; done < piece->capacity; vector++) {
        u64 part = MIN(vector->length, piece->capacity - done);
        if (!write_program(vector->base, piece->copy + done, part)) {
            return false;
        }
        done += part;
    }
    return true;
}

/* After a fault, shortens the piece to the pages before it, which did change. */
static RARE void keep_what_was_written(struct piece *piece) {
    const struct iovec whole = {piece->address, piece->capacity};
    const struct iovec *vector = piece->vector_count ? (const struct iovec *)piece->address : &whole;
    u64 done = 0;
    for (u64 offset = 0; done < piece->capacity;) {
        u64 address = vector->base + offset;
        u64 part = MIN(MIN(vector->length - offset, piece->capacity - done), PAGE_BYTES - address % PAGE_BYTES);
        if (!write_program(address, piece->copy + done, part)) {
            break;
        }
        done += part;
        if ((offset += part) == vector->length) {
            vector++;
            offset = 0;
        }
    }
    piece->capacity = done;
}

/* Another thread has taken the buffer away during the call. A read stops short, and a file takes the rest back. */
static RARE long result_after_fault(const struct call *call, const struct piece *piece) {
    if (piece->result_unit != 1 || piece->length) {
        return -EFAULT;
    }
    if (call->number == __NR_read || call->number == __NR_readv) {
        kernel(lseek, call->arguments[0], (long)piece->capacity - call->result, SEEK_CUR);
    }
    return piece->capacity ? (long)piece->capacity : -EFAULT;
}

/* The kernel writes only revents, so what another thread has meanwhile put into fd and events must stay. */
static bool write_poll_results(const struct piece *piece) {
    enum { POLLFD_BYTES = 8, REQUEST_BYTES = 6 };
    for (u64 at = REQUEST_BYTES; at < piece->capacity; at += POLLFD_BYTES) {
        if (!write_program(piece->address + at, piece->copy + at, POLLFD_BYTES - REQUEST_BYTES)) {
            return false;
        }
    }
    return true;
}

static bool write_piece(const struct call *call, const struct piece *piece) {
    if ((call->number == __NR_poll || call->number == __NR_ppoll) && piece->source == 0) {
        return write_poll_results(piece);
    }
    return piece->vector_count ? scatter(piece) : write_program(piece->address, piece->copy, piece->capacity);
}

/* Leaves in each piece's capacity the number of bytes that it got. */
void copy_outputs_back(struct thread *thread, struct call *call) {
    long result = call->result;
    for (struct piece *piece = thread->pieces; piece < thread->pieces + thread->piece_count; piece++) {
        piece->capacity = written_bytes(piece, result);
        if (!piece->copy || !piece->capacity) {
            continue;
        }
        if (!write_piece(call, piece)) {
            keep_what_was_written(piece);
            if (!is_error(result) && !piece->ignores_fault) {
                call->result = result_after_fault(call, piece);
            }
        }
    }
}
