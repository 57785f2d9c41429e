/* The list of a process's rings, and keeping each in the form that fits the group's mode. */
#include "async/async.h"

#define RETRY_NS (100 * MILLISECOND_NS)

RARE struct ring *add_ring(const struct thread *thread, const struct ring *description) {
    struct ring *ring = rings.list;
    spin_lock(&rings.lock);
    while (ring < rings.list + MAX_RINGS && ring->kind) {
        ring++;
    }
    if (ring == rings.list + MAX_RINGS || description->view_list[0].bytes > MAX_RING_VIEW_BYTES || thread->is_guest) {
        give_up_rings(thread);
    }
    if (has_given_up()) {
        STORE(rings.lock, 0);
        return NULL;
    }
    spin_lock(&ring->lock);
    struct ring locked = *description;
    locked.lock = 1;
    *ring = locked;
    open_ledger(thread, ring);
    STORE(rings.count, MAX(rings.count, (u32)(ring - rings.list) + 1));
    STORE(ring->lock, 0);
    STORE(rings.lock, 0);
    return ring;
}

RARE void forget_ring(struct ring *ring) {
    if (ring->has_ledger) {
        forget_requests(ring);
    }
    close_ledger(ring);
    STORE(ring->kind, RING_NONE);
    memset(ring->view_list, 0, sizeof ring->view_list);
    while (rings.count && !rings.list[rings.count - 1].kind) {
        STORE(rings.count, rings.count - 1);
    }
}

/* A guest has descriptors of its own, so it cannot put a ring back. Nor may every filtered thread. */
RARE void expose_rings(const struct thread *thread) {
    static u64 retry_at_ns;
    if (thread->is_guest || (LOAD(rings.shadows) && !may_move_rings(thread)) ||
        (retry_at_ns && kernel_monotonic_ns() < retry_at_ns && !LOAD(local.is_leaving))) {
        return;
    }
    spin_lock(&rings.lock);
    retry_at_ns = 0;
    FOR_EACH_RING(ring) {
        spin_lock(&ring->lock);
        if (!remove_shadows(ring)) {
            retry_at_ns = kernel_monotonic_ns() + RETRY_NS;
        } else if (ring->kind && !ring->is_closing && has_given_up()) {
            forget_ring(ring);
        }
        STORE(ring->lock, 0);
    }
    STORE(rings.lock, 0);
}

/* Without the agent a shadow would never be filled again, so the agent stays for as long as there is one. */
RARE bool let_go_of_rings(const struct thread *thread) {
    if (LOAD(rings.count)) {
        expose_rings(thread);
    }
    return !LOAD(rings.shadows);
}

static bool lacks_shadow(const struct ring *ring) {
    const struct ring_view *view = ring->view_list;
    return (view[0].address && !view[0].real) || (view[1].address && !view[1].real);
}

static RARE void add_shadows(struct thread *thread, struct ring *ring) {
    if (thread->is_guest) {
        return interrupt_exactness(thread);
    }
    spin_lock(&rings.lock);
    spin_lock(&ring->lock);
    if (!is_placement_possible() || !install_shadows(thread, ring)) {
        give_up_rings(thread);
    }
    STORE(ring->lock, 0);
    STORE(rings.lock, 0);
}

static void update_shadows(struct thread *thread, struct ring *ring, bool is_at_event) {
    spin_lock(&ring->lock);
    if (is_shadowed(ring)) {
        pass_on_writes(ring);
        if (open_ledger(thread, ring)) {
            read_provided_buffers(thread, ring);
        }
        if (is_at_event) {
            publish(thread, ring);
        }
    }
    STORE(ring->lock, 0);
}

OUT_OF_LINE void follow_rings(struct thread *thread, bool is_at_event) {
    if (UNLIKELY(LOAD(local.asynchronous_users))) {
        interrupt_exactness(thread);
    }
    FOR_EACH_RING(ring) {
        if (is_at_event && is_exact_holder(thread) && UNLIKELY(lacks_shadow(ring))) {
            add_shadows(thread, ring);
        }
        if (LOAD(rings.shadows)) {
            update_shadows(thread, ring, is_at_event);
        }
    }
    if (!is_exact_holder(thread) && (LOAD(rings.shadows) || has_given_up())) {
        expose_rings(thread);
    }
}

bool has_unseen_completions(void) {
    bool has = false;
    FOR_EACH_RING(ring) {
        spin_lock(&ring->lock);
        has |= has_news(ring);
        STORE(ring->lock, 0);
    }
    return has;
}

/* If so, an AIO call has failed only because it had an old id. */
RARE bool has_context_moved(const struct thread *thread, const struct call *call) {
    return (call->number == __NR_io_submit || call->number == __NR_io_cancel || call->number == __NR_io_getevents ||
            call->number == __NR_io_pgetevents) &&
           thread->context_moves != LOAD(rings.moves);
}

/* If so, the program's fault may be the agent's doing. The ring is in place again, and a real fault will recur. */
RARE bool was_ring_moving(struct thread *thread) {
    if (thread->ring_moves == LOAD(rings.moves)) {
        return false;
    }
    spin_lock(&rings.lock);
    thread->ring_moves = rings.moves;
    STORE(rings.lock, 0);
    return true;
}

/* The child may use an io_uring too, and would pass on a shadow's old words if it had to put the ring back itself. */
RARE void prepare_rings_for_fork(const struct thread *thread) {
    FOR_EACH_RING(ring) {
        if (ring->kind == RING_URING) {
            interrupt_exactness(thread);
            return expose_rings(thread);
        }
    }
}

/*
 * For a forked child. It can use its parent's io_urings, and so is observed. It cannot use an AIO context, and gets a
 * copy of that ring which never changes.
 */
RARE void forget_rings_of_parent(struct thread *thread) {
    rings.lock = 0;
    local.asynchronous_users &= HAS_GIVEN_UP;
    FOR_EACH_RING(ring) {
        struct ring_view *view = ring->view_list;
        ring->lock = ring->is_closing = 0;
        close_ledger(ring);
        if (ring->kind == RING_URING) {
            local.asynchronous_users = HAS_GIVEN_UP;
        } else if (ring->kind == RING_AIO) {
            if (view->real) {
                kernel(munmap, view->real, view->bytes);
                rings.shadows--;
            } else if (copy_aside(ring, view->address, view->bytes)) {
                move_copy_to(ring, view->address, view->bytes);
            }
            forget_ring(ring);
        }
    }
    expose_rings(thread);
}
