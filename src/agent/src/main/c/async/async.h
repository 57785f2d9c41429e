/*
 * io_uring and AIO, through which the kernel changes the program's memory at any time.
 *
 * The kernel keeps working on the program's own ring, requests and buffers. So no request ever depends on the agent,
 * which can stop following them, or leave, at any moment. Two things make that replayable:
 *
 * - While the group is exact, the program has a private *shadow* where it mapped its ring. The agent passes on what the
 *   program writes there before each call, and copies completions into it at events.
 * - A *ledger* lists the memory that pending requests have on *loan*. A correct program does not look at that before
 *   it has seen the completion, so the agent logs the content just before it shows the completion. The recorder leaves
 *   loans out of fingerprints, and logs their content at a checkpoint.
 *
 * In an observed group the program has the ring itself, and only the ledger is kept. A completion that the ledger does
 * not know ends exactness before the program sees it. `local.asynchronous_users` keeps the group from becoming exact:
 * it counts the pending requests and calls whose effects are not known, and has a bit for having given up for good.
 */
#pragma once

#include "calls/calls.h"

#define rings (agent_data.asynchronous)
#define FOR_EACH_RING(ring) for (struct ring *ring = rings.list; ring < rings.list + LOAD(rings.count); ring++)
#define FOR_EACH_VIEW(view, ring)                                                                                      \
    for (struct ring_view *view = (ring)->view_list; view < (ring)->view_list + MAX_RING_VIEWS; view++)

enum { HAS_GIVEN_UP = 1 << 30 };

static inline bool has_given_up(void) {
    return LOAD(local.asynchronous_users) & HAS_GIVEN_UP || LOAD(local.is_leaving);
}

static inline bool is_exact_holder(const struct thread *thread) {
    return thread->mode == MODE_HOLDER && LOAD(thread->group->state) == GROUP_EXACT && !LOAD(local.is_leaving);
}

static inline u64 area_of(const struct ring *ring) {
    return RINGS_START + (u64)(ring - rings.list) * RING_AREA_BYTES;
}

static inline struct ledger *ledger_of(const struct ring *ring) {
    return (struct ledger *)area_of(ring);
}

static inline u32 *real_words(const struct ring_view *view) {
    return (u32 *)(view->real ?: view->address);
}

static inline u64 slot_offset(const struct ring *ring, u32 slot) {
    return (ring->kind == RING_AIO ? AIO_HEADER_BYTES : URING_HEADER_BYTES) + (u64)slot * ring->slot_bytes;
}

/* An io_uring counts on for ever, and an AIO context starts again at the end of its slots. */
static inline u32 slot_of(const struct ring *ring, u32 position) {
    return ring->kind == RING_AIO ? position % ring->slots : position & (ring->slots - 1);
}

static inline u32 slots_between(const struct ring *ring, u32 from, u32 to) {
    return ring->kind == RING_AIO && to < from ? to + ring->slots - from : to - from;
}

static inline bool has_order(const struct ring *ring, const struct ring_view *view) {
    return ring->order_offset && ring->order_offset + ring->request_count * sizeof(u32) <= view->bytes;
}

static inline bool is_shadowed(const struct ring *ring) {
    return ring->view_list[0].real | ring->view_list[1].real;
}

/* The longest, if it shows all completions. */
static inline struct ring_view *main_view(struct ring *ring) {
    struct ring_view *view = &ring->view_list[ring->view_list[1].bytes > ring->view_list[0].bytes];
    return ring->kind && !ring->is_closing && view->bytes >= slot_offset(ring, ring->slots) ? view : NULL;
}

/* ledger.c. A function that takes a ring wants it locked, here and below, unless it says otherwise. */
void interrupt_exactness(const struct thread *thread);
void hold_off_exactness(const struct thread *thread);
void allow_exactness(void);
void give_up_rings(const struct thread *thread); /* follow_rings then lets go of them */
bool open_ledger(const struct thread *thread, struct ring *ring);
void close_ledger(struct ring *ring);
struct loan *next_loan(const struct ring *ring, u64 key, const struct loan *previous); /* of a request */
struct loan *find_buffer(const struct ring *ring, u32 group, u32 id);
bool add_request(const struct thread *thread, struct ring *ring, u64 key); /* true if the key was in use */
void add_loan(const struct thread *thread, struct ring *ring, struct loan loan, bool is_shared_key);
void provide_buffer(const struct thread *thread, struct ring *ring, u32 group, u32 id, u64 address, u32 bytes);
void end_request(struct ring *ring, u64 key);
void forget_requests(struct ring *ring);
void forget_buffers(struct ring *ring, u32 group);
bool has_writing_request(const struct ring *ring);

/* completions.c */
void read_provided_buffers(const struct thread *thread, struct ring *ring);
void read_completions(struct thread *thread, struct ring *ring);
void log_all_loans(struct thread *thread, const struct ring *ring);

/* submissions.c */
void read_submissions(struct thread *thread, struct ring *ring, u32 count);
bool read_aio_request(struct thread *thread, struct ring *ring, u64 address); /* false if it is not in the ledger */

/* placement.c. False if the program's mapping is as before. */
bool may_move_rings(const struct thread *thread);
bool has_room_for_rings(void);
bool is_placement_possible(void);
bool map_real_ring(const struct ring *ring, struct ring_view *view);
bool copy_aside(const struct ring *ring, u64 address, u64 bytes);
bool move_copy_to(const struct ring *ring, u64 address, u64 bytes);
bool put_uring_back(const struct ring *ring, const struct ring_view *view);

/* polling.c */
void note_completion_withheld(void);
void note_completions_shown(void);
void note_completion_taken(void);
void poll_for_program(const struct thread *thread); /* after a submission; it locks for itself */

/* shadows.c. Those that move something also want `rings.lock`. */
void pass_on_writes(struct ring *ring);
void publish(struct thread *thread, struct ring *ring);
bool has_news(struct ring *ring);
bool install_shadows(struct thread *thread, struct ring *ring);
bool remove_shadows(struct ring *ring);
void drop_view(struct ring *ring, struct ring_view *view);

/* rings.c. These lock for themselves. */
struct ring *add_ring(const struct thread *thread, const struct ring *description);
void forget_ring(struct ring *ring);                        /* wants both locks */
void follow_rings(struct thread *thread, bool is_at_event); /* before a call, and before the program goes on */
void expose_rings(const struct thread *thread);
bool let_go_of_rings(const struct thread *thread); /* for a leaving agent; false if it has to stay */
bool has_context_moved(const struct thread *thread, const struct call *call);
bool has_unseen_completions(void); /* at a tick */
bool was_ring_moving(struct thread *thread);
void prepare_rings_for_fork(const struct thread *thread);
void forget_rings_of_parent(struct thread *thread);

/* other_calls.c */
struct ring *find_uring(u32 descriptor);
struct ring *find_uring_by_file(u32 descriptor);
void prepare_rings_for(struct thread *thread, const struct call *call);
bool lock_address_space(void); /* false if there is no need */
void unlock_address_space(bool is_locked);
void note_ring_mapping(const struct thread *thread, const struct call *call);

/* urings.c. These lock for themselves. */
bool can_follow_setup(u64 parameters);
void add_uring(struct thread *thread, u32 descriptor, u64 parameters);
struct ring *find_registered_uring(const struct thread *thread, u32 index);
void note_registered_urings(const struct thread *thread, u64 list, u64 count);
void note_buffer_ring(const struct thread *thread, struct ring *ring, u64 registration, bool is_added);
void read_requests_to_enter(struct thread *thread, struct ring *ring, u32 count);

/* contexts.c. These lock for themselves, and those that begin a call give it the id that the kernel knows. */
void add_context(struct thread *thread, u64 id);
u64 begin_context_call(struct thread *thread, struct call *call); /* returns how many requests it has entered */
void withdraw_aio_requests(const struct call *call, u64 id, u64 first, u64 end);
struct ring *begin_destruction(struct thread *thread, struct call *call);
void end_destruction(struct thread *thread, struct ring *ring, bool is_destroyed);
