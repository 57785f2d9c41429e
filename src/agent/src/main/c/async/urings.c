/* What setting up an io_uring and registering things with it mean for the ledger. The numbers are the kernel's. */
#include "async/async.h"
#include <asm/stat.h>

enum setup_flag {
    SETUP_POLLING_THREAD = 1 << 1,
    SETUP_LONG_REQUESTS = 1 << 10,
    SETUP_LONG_COMPLETIONS = 1 << 11,
    SETUP_OWN_MEMORY = 1 << 14,
    SETUP_NO_DESCRIPTOR = 1 << 15,
    SETUP_NO_ORDER = 1 << 16,
    SETUP_FIRST_UNKNOWN = 1 << 18,
};
enum { REQUEST_BYTES = 64, COMPLETION_BYTES = 16, MOST_REGISTERED_RINGS = 16 };

struct uring_parameters {
    u32 request_count, slots, flags, unused[7];
    struct {
        u32 head, tail, mask, count, flags, dropped, order, unused[3];
    } submissions;
    struct {
        u32 head, tail, mask, count, overflow, slots, flags, unused[3];
    } completions;
};

struct buffer_ring_registration {
    u64 address;
    u32 entries;
    u16 id, flags;
};

struct ring_registration {
    u32 index, unused;
    u64 descriptor;
};

static bool are_followed(u32 flags) {
    return flags < SETUP_FIRST_UNKNOWN && !(flags & (SETUP_POLLING_THREAD | SETUP_OWN_MEMORY | SETUP_NO_DESCRIPTOR));
}

RARE bool can_follow_setup(u64 parameters) {
    u32 flags;
    return !read_program(&flags, parameters + offsetof(struct uring_parameters, flags), sizeof flags) ||
           are_followed(flags);
}

static bool has_usual_layout(const struct uring_parameters *given) {
    const u32 word = sizeof(u32);
    return given->submissions.head == RING_SUBMIT_HEAD * word && given->submissions.tail == RING_SUBMIT_TAIL * word &&
           given->submissions.flags == RING_SUBMIT_FLAGS * word && given->submissions.dropped == RING_DROPPED * word &&
           given->completions.head == RING_HEAD * word && given->completions.tail == RING_TAIL * word &&
           given->completions.flags == RING_FLAGS * word && given->completions.overflow == RING_OVERFLOW * word &&
           given->completions.slots == URING_HEADER_BYTES;
}

RARE void add_uring(struct thread *thread, u32 descriptor, u64 parameters) {
    struct uring_parameters given;
    struct stat status;
    if (!read_program(&given, parameters, sizeof given) || !are_followed(given.flags) || !has_usual_layout(&given) ||
        kernel(fstat, descriptor, &status) != 0) {
        return give_up_rings(thread);
    }
    const struct ring uring = {
        .kind = RING_URING,
        .descriptor = descriptor,
        .device = status.st_dev,
        .inode = status.st_ino,
        .slots = given.slots,
        .slot_bytes = COMPLETION_BYTES << !!(given.flags & SETUP_LONG_COMPLETIONS),
        .request_count = given.request_count,
        .request_bytes = REQUEST_BYTES << !!(given.flags & SETUP_LONG_REQUESTS),
        .order_offset = given.flags & SETUP_NO_ORDER ? 0 : given.submissions.order,
    };
    add_ring(thread, &uring);
}

/* The registration may be older than the agent. */
struct ring *find_registered_uring(const struct thread *thread, u32 index) {
    struct ring *last = NULL;
    u32 count = 0;
    FOR_EACH_RING(ring) {
        if (ring->kind == RING_URING) {
            if (ring->registered_tid == thread->tid && ring->registered_index == index) {
                return ring;
            }
            last = ring;
            count++;
        }
    }
    return count == 1 ? last : NULL;
}

RARE void note_registered_urings(const struct thread *thread, u64 list, u64 count) {
    struct ring_registration entry;
    for (u64 i = 0;
         i < MIN(count, (u64)MOST_REGISTERED_RINGS) && read_program(&entry, list + i * sizeof entry, sizeof entry);
         i++) {
        const struct ring *registered = find_uring((u32)entry.descriptor);
        FOR_EACH_RING(ring) {
            if (ring == registered) {
                ring->registered_index = entry.index;
                ring->registered_tid = thread->tid;
            } else if (ring->registered_tid == thread->tid && ring->registered_index == entry.index) {
                ring->registered_tid = 0;
            }
        }
    }
}

/* With a flag, the kernel owns the ring of buffers, or uses each buffer piece by piece. */
RARE void note_buffer_ring(const struct thread *thread, struct ring *ring, u64 registration, bool is_added) {
    struct buffer_ring_registration given;
    spin_lock(&ring->lock);
    if (read_program(&given, registration, sizeof given) && open_ledger(thread, ring)) {
        struct ledger *ledger = ledger_of(ring);
        forget_buffers(ring, given.id);
        for (u32 i = 0; i < ledger->group_count; i++) {
            if (ledger->groups[i].id == given.id) {
                ledger->groups[i] = ledger->groups[--ledger->group_count];
            }
        }
        if (is_added && (given.flags || ledger->group_count == MAX_BUFFER_GROUPS)) {
            ring->has_unknown_buffers = 1;
        } else if (is_added) {
            ledger->groups[ledger->group_count++] = (struct buffer_group){given.address, given.entries, given.id, 0};
        }
    }
    STORE(ring->lock, 0);
}

/* Those that an observed program has taken come first, since it may be using their keys again. */
void read_requests_to_enter(struct thread *thread, struct ring *ring, u32 count) {
    spin_lock(&ring->lock);
    if (ring->kind == RING_URING && !is_shadowed(ring)) {
        read_completions(thread, ring);
    }
    if (ring->kind == RING_URING && count) {
        read_submissions(thread, ring, count);
    }
    STORE(ring->lock, 0);
}
