/* The end of what the process has written to its standard error, where a runtime explains a failing exit. */
#include "calls/calls.h"

/* Threads that write at once each claim a part of the ring first. */
static void keep(u64 address, u64 bytes) {
    u32 kept = (u32)MIN(bytes, (u64)LAST_WORDS_BYTES);
    u32 at = (ADD(local.last_words_end, kept) - kept) % LAST_WORDS_BYTES;
    u32 before_wrap = MIN(kept, LAST_WORDS_BYTES - at);
    read_program(local.last_words + at, address + bytes - kept, before_wrap);
    read_program(local.last_words, address + bytes - kept + before_wrap, kept - before_wrap);
}

/* After a write or a writev that has succeeded. */
RARE void keep_last_words(const struct thread *thread, const struct call *call) {
    u64 data = call_argument(&thread->registers, 1), count = call_argument(&thread->registers, 2);
    u64 left = (u64)call->result;
    if (call->number == __NR_write) {
        return keep(data, left);
    }
    struct iovec piece;
    for (u64 i = 0; left && i < count && read_program(&piece, data + i * sizeof piece, sizeof piece); i++) {
        keep(piece.base, MIN(left, piece.length));
        left -= MIN(left, piece.length);
    }
}
