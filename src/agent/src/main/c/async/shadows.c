/*
 * The private copies that an exact program has in place of its rings.
 *
 * If a ring cannot be put back, its shadow serves on while threads run free. So a word that the program writes is only
 * passed on when it has changed, and is never simply overwritten.
 */
#include "async/async.h"
#include "log/log.h"
#include <linux/mman.h>

static u32 *shadow_words(const struct ring_view *view) {
    return (u32 *)view->address;
}

static void pass_on_order(const struct ring *ring, const struct ring_view *view, u32 from, u32 count) {
    for (u32 i = 0; has_order(ring, view) && i < MIN(count, ring->request_count); i++) {
        u32 word = ring->order_offset / sizeof(u32) + ((from + i) & (ring->request_count - 1));
        real_words(view)[word] = shadow_words(view)[word];
    }
}

static void pass_on_view(const struct ring *ring, struct ring_view *view) {
    u32 head = LOAD(shadow_words(view)[RING_HEAD]), submit_tail = LOAD(shadow_words(view)[RING_SUBMIT_TAIL]);
    if (head != view->head) {
        STORE(real_words(view)[RING_HEAD], view->head = head);
        note_completion_taken();
    }
    if (ring->kind == RING_URING && submit_tail != view->submit_tail) {
        pass_on_order(ring, view, view->submit_tail, submit_tail - view->submit_tail);
        STORE(real_words(view)[RING_SUBMIT_TAIL], view->submit_tail = submit_tail);
    }
}

void pass_on_writes(struct ring *ring) {
    FOR_EACH_VIEW(view, ring) {
        if (view->real && !ring->is_closing) {
            pass_on_view(ring, view);
        }
    }
}

/* Each of these returns a bit for the word if it has changed. */
static u32 show_word(const struct ring_view *view, enum ring_word word, u32 value) {
    if (shadow_words(view)[word] == value) {
        return 0;
    }
    STORE(shadow_words(view)[word], value);
    return 1U << word;
}

/* It was written through another view, or by io_getevents. */
static u32 show_program_word(const struct ring_view *view, enum ring_word word, u32 *agreed) {
    u32 value = LOAD(real_words(view)[word]);
    if (value == *agreed || !SWAP_IF(shadow_words(view)[word], *agreed, value)) {
        return 0;
    }
    *agreed = value;
    return 1U << word;
}

static void show_slots(struct thread *thread, const struct ring *ring, const struct ring_view *view) {
    u32 from = shadow_words(view)[RING_TAIL];
    for (u32 left = MIN(slots_between(ring, from, ring->seen), ring->slots), count; left;
         left -= count, from += count) {
        u32 slot = slot_of(ring, from);
        count = MIN(left, ring->slots - slot);
        u64 start = slot_offset(ring, slot), end = MIN(slot_offset(ring, slot + count), (u64)view->bytes);
        if (start < end && read_program((void *)(view->address + start), view->real + start, end - start)) {
            log_memory(thread, view->address + start, end - start);
        }
    }
}

void publish(struct thread *thread, struct ring *ring) {
    static const u8 kernel_words[] = {RING_SUBMIT_HEAD, RING_DROPPED, RING_SUBMIT_FLAGS, RING_OVERFLOW};
    u32 changes[MAX_RING_VIEWS] = {0};
    if (ring->is_closing) {
        return;
    }
    /* The head before the tail, so that it is never seen beyond it. */
    FOR_EACH_VIEW(view, ring) {
        changes[view - ring->view_list] = view->real ? show_program_word(view, RING_HEAD, &view->head) : 0;
    }
    read_completions(thread, ring);
    ring->is_catching_up = 0;
    FOR_EACH_VIEW(view, ring) {
        if (!view->real) {
            continue;
        }
        show_slots(thread, ring, view);
        u32 changed = changes[view - ring->view_list] | show_word(view, RING_TAIL, ring->seen);
        if (ring->kind == RING_URING) {
            changed |= show_program_word(view, RING_SUBMIT_TAIL, &view->submit_tail);
            for (unsigned i = 0; i < COUNT_OF(kernel_words); i++) {
                changed |= show_word(view, kernel_words[i], LOAD(real_words(view)[kernel_words[i]]));
            }
        }
        if (changed) {
            u64 first = (u64)__builtin_ctz(changed), end = 32 - (u64)__builtin_clz(changed);
            log_memory(thread, view->address + first * sizeof(u32), (end - first) * sizeof(u32));
        }
    }
    note_completions_shown();
}

bool has_news(struct ring *ring) {
    const struct ring_view *view = main_view(ring);
    bool has = view && view->real &&
               (LOAD(real_words(view)[RING_TAIL]) != ring->seen ||
                (ring->kind == RING_URING &&
                 LOAD(real_words(view)[RING_SUBMIT_FLAGS]) != shadow_words(view)[RING_SUBMIT_FLAGS]));
    if (has) {
        note_completion_withheld();
    }
    return has;
}

static bool put_back(const struct ring *ring, const struct ring_view *view) {
    if (ring->kind == RING_URING) {
        return put_uring_back(ring, view);
    }
    return !is_error(
        kernel(mremap, view->real, view->bytes, view->bytes, MREMAP_MAYMOVE | MREMAP_FIXED, view->address));
}

static bool install_shadow(struct thread *thread, const struct ring *ring, struct ring_view *view) {
    if (!map_real_ring(ring, view)) {
        return false;
    }
    if (!copy_aside(ring, view->real, view->bytes) || !move_copy_to(ring, view->address, view->bytes)) {
        if (ring->kind == RING_AIO) {
            put_back(ring, view);
        } else {
            kernel(munmap, view->real, view->bytes);
        }
        view->real = 0;
        return false;
    }
    u32 *words = shadow_words(view);
    view->head = words[RING_HEAD];
    view->submit_tail = words[RING_SUBMIT_TAIL];
    words[RING_TAIL] = ring->seen;
    LOG_WORDS(thread, EVENT_ADDRESS_SPACE, SPACE_MAP, view->address, view->bytes, PROT_READ | PROT_WRITE, 0, 0);
    log_memory(thread, view->address, view->bytes);
    return true;
}

/* False if the group cannot be exact. A thread that begins to run free meanwhile sees the count, and waits. */
RARE bool install_shadows(struct thread *thread, struct ring *ring) {
    bool is_done = true;
    FOR_EACH_VIEW(view, ring) {
        if (view->address && !view->real && is_done) {
            ADD(rings.shadows, 1);
            ADD(rings.moves, 1);
            is_done = !is_exact_holder(thread) || install_shadow(thread, ring, view);
            ADD(rings.shadows, view->real ? 0 : -1U);
        }
    }
    /* A program that turns its eventfd on again and then finds the shadow empty must not miss a wake-up. */
    FOR_EACH_VIEW(view, ring) {
        if (view->real && ring->kind == RING_URING) {
            __atomic_store_n(&real_words(view)[RING_FLAGS], 0, __ATOMIC_SEQ_CST);
        }
    }
    ring->is_catching_up = 1;
    return is_done;
}

/* Where the program has two views, it uses each for its own half of the ring. */
static void pass_on_rest(struct ring *ring, struct ring_view *view) {
    bool is_only_one = !ring->view_list[view == ring->view_list].address;
    pass_on_view(ring, view);
    if (ring->kind == RING_URING && (is_only_one || view->offset == 0)) {
        pass_on_order(ring, view, 0, ring->request_count);
    }
    if (ring->kind == RING_URING && (is_only_one || view->offset != 0)) {
        STORE(real_words(view)[RING_FLAGS], shadow_words(view)[RING_FLAGS]);
    }
}

/* A thread that still runs faults if it writes to the shadow meanwhile, and waits (see was_ring_moving). */
static bool remove_shadow(struct ring *ring, struct ring_view *view) {
    ADD(rings.moves, 1);
    if (kernel(mprotect, view->address, view->bytes, PROT_READ) != 0) {
        return false;
    }
    pass_on_rest(ring, view);
    if (!put_back(ring, view)) {
        if (ring->kind == RING_URING) {
            STORE(real_words(view)[RING_FLAGS], 0);
        }
        kernel(mprotect, view->address, view->bytes, PROT_READ | PROT_WRITE);
        return false;
    }
    if (view->is_kept_from_children) {
        kernel(madvise, view->address, view->bytes, MADV_DONTFORK);
    }
    view->real = 0;
    ADD(rings.shadows, -1U);
    return true;
}

RARE bool remove_shadows(struct ring *ring) {
    bool is_done = true;
    FOR_EACH_VIEW(view, ring) {
        is_done &= !view->real || ring->is_closing || remove_shadow(ring, view);
    }
    return is_done;
}

/* For a view that the program is about to unmap. */
RARE void drop_view(struct ring *ring, struct ring_view *view) {
    if (view->real) {
        pass_on_rest(ring, view);
        kernel(munmap, view->real, view->bytes);
        ADD(rings.shadows, -1U);
    }
    *view = (struct ring_view){0};
}
