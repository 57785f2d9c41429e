/* The calls on an AIO context. Its id is its ring's address, so it has another while the program has a shadow there. */
#include "async/async.h"
#include "log/log.h"

enum { SLOT_COUNT_OFFSET = 4 };

static bool has_id(const struct ring *ring, u64 id) {
    return ring->kind == RING_AIO && !ring->is_closing && ring->view_list[0].address == id;
}

/* It comes locked. */
static struct ring *find_context(u64 id) {
    FOR_EACH_RING(ring) {
        if (has_id(ring, id)) {
            spin_lock(&ring->lock);
            if (has_id(ring, id)) {
                return ring;
            }
            STORE(ring->lock, 0);
        }
    }
    return NULL;
}

RARE void add_context(struct thread *thread, u64 id) {
    struct ring context = {.kind = RING_AIO, .slot_bytes = AIO_EVENT_BYTES};
    if (!read_program(&context.slots, id + SLOT_COUNT_OFFSET, sizeof context.slots)) {
        return give_up_rings(thread);
    }
    context.view_list[0].address = id;
    context.view_list[0].bytes = (u32)ALIGN_UP(slot_offset(&context, context.slots), PAGE_BYTES);
    add_ring(thread, &context);
}

static bool read_request_address(const struct call *call, u64 index, u64 *address) {
    return read_program(address, call->arguments[2] + index * sizeof *address, sizeof *address);
}

static u64 read_requests(struct thread *thread, struct ring *ring, const struct call *call) {
    u64 count = 0;
    for (u64 address; (s64)count < MIN((s64)call->arguments[1], (s64)ring->slots) &&
                      read_request_address(call, count, &address) && read_aio_request(thread, ring, address);) {
        count++;
    }
    return count;
}

u64 begin_context_call(struct thread *thread, struct call *call) {
    struct ring *ring = find_context(call->arguments[0]);
    thread->context_moves = LOAD(rings.moves);
    if (!ring) {
        return 0;
    }
    call->arguments[0] = (u64)real_words(ring->view_list);
    if (!is_shadowed(ring)) {
        read_completions(thread, ring);
    }
    u64 count = call->number == __NR_io_submit ? read_requests(thread, ring, call) : 0;
    STORE(ring->lock, 0);
    return count;
}

RARE void withdraw_aio_requests(const struct call *call, u64 id, u64 first, u64 end) {
    struct ring *ring = find_context(id);
    if (!ring) {
        return;
    }
    for (u64 index = first, address; index < end && ring->has_ledger && read_request_address(call, index, &address);
         index++) {
        end_request(ring, address);
    }
    STORE(ring->lock, 0);
}

/* The kernel unmaps the ring at a moment of its own, which only a shadow hides. */
RARE struct ring *begin_destruction(struct thread *thread, struct call *call) {
    struct ring *ring = find_context(call->arguments[0]);
    if (ring) {
        ring->is_closing = 1;
        call->arguments[0] = (u64)real_words(ring->view_list);
        if (!ring->view_list[0].real) {
            hold_off_exactness(thread);
        }
        STORE(ring->lock, 0);
    }
    return ring;
}

/* The call has waited for the pending requests. */
RARE void end_destruction(struct thread *thread, struct ring *ring, bool is_destroyed) {
    const struct ring_view *view = ring->view_list;
    spin_lock(&rings.lock);
    spin_lock(&ring->lock);
    if (!view->real) {
        allow_exactness();
    }
    if (is_destroyed) {
        if (ring->has_ledger) {
            log_all_loans(thread, ring);
        }
        if (view->real) {
            kernel(munmap, view->address, view->bytes);
            ADD(rings.shadows, -1U);
            forget_writable(view->address, view->bytes);
            LOG_WORDS(thread, EVENT_ADDRESS_SPACE, SPACE_UNMAP, view->address, view->bytes, 0, 0, 0);
        }
        forget_ring(ring);
    }
    ring->is_closing = 0;
    STORE(ring->lock, 0);
    STORE(rings.lock, 0);
}
