/* The calls of io_uring and AIO. async/async.h says how what they start is followed. */
#include "entry/entry.h"
#include "async/async.h"
#include "memory/memory.h"

enum registration {
    REGISTER_BUFFERS = 0,
    REGISTER_PROBE = 8,
    REGISTER_BUFFERS2 = 15,
    REGISTER_BUFFERS_UPDATE = 16,
    REGISTER_WORKER_LIMITS = 19,
    REGISTER_RINGS = 20,
    REGISTER_BUFFER_RING = 22,
    UNREGISTER_BUFFER_RING = 23,
    REGISTER_BUFFER_STATUS = 26,
    REGISTER_BUSY_POLLING = 27,
    UNREGISTER_BUSY_POLLING = 28,
    CLONE_BUFFERS = 30,
    FIRST_UNFOLLOWED_REGISTRATION =
        32, /* zero-copy receive, resizing the ring, and more memory that the kernel writes */
    REGISTER_QUERY = 35,
};
#define REGISTERS_BY_INDEX (1U << 31)
enum { ENTERS_BY_INDEX = 16 };

static u32 registration_of(const struct call *call) {
    return (u32)call->arguments[1] & ~REGISTERS_BY_INDEX;
}

/* The kernel writes to such buffers with no page fault, so write tracking would miss it. */
static bool pins_buffers(const struct call *call) {
    u32 operation = registration_of(call);
    return call->number == __NR_io_uring_register &&
           (operation == REGISTER_BUFFERS || operation == REGISTER_BUFFERS2 || operation == REGISTER_BUFFERS_UPDATE ||
            operation == CLONE_BUFFERS);
}

/* How much of its argument a registration writes. */
static u64 answer_bytes(const struct call *call) {
    enum { PROBE_HEADER = 16, PROBE_ENTRY = 8, MOST_PROBED = 256, RING_ENTRY = 16, MOST_RINGS = 16 };
    enum { WORKER_LIMITS = 8, BUFFER_STATUS = 40, BUSY_POLLING = 16 };
    u64 count = (u32)call->arguments[3];
    switch (registration_of(call)) {
    case REGISTER_PROBE:
        return PROBE_HEADER + MIN(count, (u64)MOST_PROBED) * PROBE_ENTRY;
    case REGISTER_WORKER_LIMITS:
        return WORKER_LIMITS;
    case REGISTER_RINGS:
        return MIN(count, (u64)MOST_RINGS) * RING_ENTRY;
    case REGISTER_BUFFER_STATUS:
        return BUFFER_STATUS;
    case REGISTER_BUSY_POLLING:
    case UNREGISTER_BUSY_POLLING:
        return BUSY_POLLING;
    default:
        return 0;
    }
}

/* An io_uring_enter may fail after it has started a request. A query only writes its answers. */
static bool has_found_ring(const struct call *call) {
    long result = call->result;
    if (call->number != __NR_io_uring_enter) {
        return result >= 0 && (call->number != __NR_io_uring_register || registration_of(call) != REGISTER_QUERY);
    }
    return result != -EBADF && result != -EOPNOTSUPP && result != -ENOSYS && result != -CALL_NOT_MADE;
}

/* For a ring that cannot be followed, such as one that came from another process. */
static RARE void call_unfollowed_ring(struct thread *thread, struct call *call) {
    if (has_given_up()) {
        return make_call(thread, call);
    }
    hold_off_exactness(thread);
    follow_rings(thread, false);
    make_call(thread, call);
    if (has_found_ring(call)) {
        give_up_rings(thread);
    }
    allow_exactness();
}

static RARE void set_up_uring(struct thread *thread, struct call *call) {
    u64 parameters = call->arguments[1];
    if (!can_follow_setup(parameters)) {
        return call_unfollowed_ring(thread, call);
    }
    make_call(thread, call);
    if (call->result >= 0) {
        add_uring(thread, (u32)call->result, parameters);
    }
}

static struct ring *uring_of(const struct thread *thread, const struct call *call, bool is_by_index) {
    u32 number = (u32)call->arguments[0];
    return !LOAD(rings.count) ? NULL : is_by_index ? find_registered_uring(thread, number) : find_uring(number);
}

static void enter_uring(struct thread *thread, struct call *call) {
    struct ring *ring = uring_of(thread, call, call->arguments[3] & ENTERS_BY_INDEX);
    if (ring) {
        read_requests_to_enter(thread, ring, (u32)call->arguments[1]);
        if (UNLIKELY(has_given_up())) {
            /* A request may be about to close the descriptor, which the way back needs. */
            expose_rings(thread);
        }
    } else if ((int)call->arguments[0] >= 0) {
        return call_unfollowed_ring(thread, call);
    }
    make_call(thread, call);
    if (call->result > 0) {
        poll_for_program(thread);
    }
}

/* None of those that answer can block, so they keep the token. */
static void register_with_answer(struct thread *thread, struct call *call) {
    u64 address = call->arguments[2], bytes = writable_bytes(address, answer_bytes(call));
    long result = pass_to_kernel(call);
    if (result >= 0 && bytes) {
        add_piece_in_place(thread, address, bytes);
    }
    finish_call(thread, call, result);
}

static RARE void register_with_uring(struct thread *thread, struct call *call) {
    u32 operation = registration_of(call);
    u64 argument = call->arguments[2];
    struct ring *ring = uring_of(thread, call, call->arguments[1] & REGISTERS_BY_INDEX);
    if (operation >= FIRST_UNFOLLOWED_REGISTRATION || (!ring && (int)call->arguments[0] >= 0)) {
        return call_unfollowed_ring(thread, call);
    }
    if (argument && answer_bytes(call)) {
        register_with_answer(thread, call);
    } else {
        make_call(thread, call);
    }
    if (call->result >= 0 && operation == REGISTER_RINGS) {
        note_registered_urings(thread, argument, (u64)call->result);
    } else if (call->result == 0 && ring &&
               (operation == REGISTER_BUFFER_RING || operation == UNREGISTER_BUFFER_RING)) {
        note_buffer_ring(thread, ring, argument, operation == REGISTER_BUFFER_RING);
    }
}

/* It maps the ring, so it keeps the token. */
static RARE void set_up_context(struct thread *thread, struct call *call) {
    u64 id, address = call->arguments[1];
    bool is_locked = lock_address_space();
    long result = pass_to_kernel(call);
    unlock_address_space(is_locked);
    if (result == 0) {
        add_piece_in_place(thread, address, sizeof id);
    }
    finish_call(thread, call, result);
    if (result == 0 && read_program(&id, address, sizeof id)) {
        add_context(thread, id);
        follow_rings(thread, true);
    }
}

static RARE void destroy_context(struct thread *thread, struct call *call) {
    struct ring *ring = begin_destruction(thread, call);
    make_call(thread, call);
    if (ring) {
        end_destruction(thread, ring, call->result == 0);
    }
}

static void call_context(struct thread *thread, struct call *call) {
    u64 id = call->arguments[0], expected = begin_context_call(thread, call);
    make_call(thread, call);
    u64 accepted = (u64)MAX(call->result, 0L);
    if (UNLIKELY(accepted < expected)) {
        withdraw_aio_requests(call, id, accepted, expected);
    } else if (expected) {
        poll_for_program(thread);
    }
}

OUT_OF_LINE void make_asynchronous_call(struct thread *thread, struct call *call) {
    if (pins_buffers(call)) {
        stop_write_tracking(thread);
    }
    call->result = -CALL_NOT_MADE;
    if (settings.only_observes) {
        return make_call(thread, call);
    }
    switch (call->number) {
    case __NR_io_uring_enter:
        return enter_uring(thread, call);
    case __NR_io_uring_setup:
        return set_up_uring(thread, call);
    case __NR_io_uring_register:
        return register_with_uring(thread, call);
    case __NR_io_setup:
        return set_up_context(thread, call);
    case __NR_io_destroy:
        return destroy_context(thread, call);
    default:
        return call_context(thread, call);
    }
}
