/* Copies the service's output for the recorder (see abi/output.h). Only a service with `on-output` comes here. */
#include "calls/ranges.h"
#include "log/log.h"

enum { BYTES_BETWEEN_WAKE_UPS = OUTPUT_RING_BYTES / 8 };

static void copy_range(struct thread *thread, void *state, u8 source, u64 address, u64 bytes) {
    (void)source;
    const struct output_piece *common = state;
    for (u64 done = 0; done < bytes; done += OUTPUT_TEXT_BYTES) {
        u64 part = MIN(bytes - done, (u64)OUTPUT_TEXT_BYTES);
        u64 size = ALIGN_UP(sizeof *common + part, OUTPUT_ALIGNMENT);
        u64 start = ADD(shared_buffer.output.claimed, size) - size;
        struct output_piece *piece = (struct output_piece *)(shared_buffer.output.pieces + start % OUTPUT_RING_BYTES);
        piece->time_ns = common->time_ns;
        piece->tid = thread->tid;
        piece->stream = common->stream;
        if (!read_program(piece->text, address + done, part)) {
            memset(piece->text, 0, part);
        }
        STORE(piece->end, start + sizeof *common + part);
        if (start % BYTES_BETWEEN_WAKE_UPS + size >= BYTES_BETWEEN_WAKE_UPS) {
            ring_doorbell();
        }
    }
}

RARE void copy_output(struct thread *thread, const struct call *call, u32 stream) {
    if (call->row->outputs[0].shape >= SHAPE_SENT) {
        struct output_piece common = {.time_ns = monotonic_ns(thread), .stream = stream};
        visit_sent(thread, call, copy_range, &common);
    }
}
