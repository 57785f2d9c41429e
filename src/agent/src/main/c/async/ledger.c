/*
 * A ring's pending requests and their loans, in a hash table.
 *
 * The kernel names a request by a key that the program chooses, and several may share one. Their loans then stay until
 * the last has completed. To list too much is safe: logging memory that the kernel has not written changes nothing.
 */
#include "async/async.h"
#include <linux/mman.h>

/* Each completion logs all the loans of its key. */
enum { MOST_SHARED_LOANS = 256 };

/* A thread that runs free must not break up the gathering for a checkpoint. */
void interrupt_exactness(const struct thread *thread) {
    if (thread->mode == MODE_HOLDER) {
        leave_exact(thread->group, REASON_ASYNCHRONOUS_IO);
    }
}

void hold_off_exactness(const struct thread *thread) {
    ADD(local.asynchronous_users, 1);
    interrupt_exactness(thread);
}

void allow_exactness(void) {
    ADD(local.asynchronous_users, -1U);
}

RARE void give_up_rings(const struct thread *thread) {
    __atomic_or_fetch(&local.asynchronous_users, HAS_GIVEN_UP, __ATOMIC_SEQ_CST);
    interrupt_exactness(thread);
}

/* Shared, so that it has a name in the maps and programs that walk their own memory leave it alone. */
bool open_ledger(const struct thread *thread, struct ring *ring) {
    if (UNLIKELY(!ring->has_ledger) && ring->kind && !has_given_up()) {
        ring->has_ledger =
            has_room_for_rings() && map_own_data(area_of(ring), sizeof(struct ledger),
                                                 MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1);
        if (!ring->has_ledger) {
            give_up_rings(thread);
        }
    }
    return ring->has_ledger && !has_given_up();
}

void close_ledger(struct ring *ring) {
    if (ring->has_ledger) {
        ring->has_ledger = 0;
        kernel(munmap, area_of(ring), sizeof(struct ledger));
    }
}

static u32 *bucket_of(const struct ring *ring, u64 key) {
    return &ledger_of(ring)->buckets[(key * 0x9e3779b97f4a7c15 >> 32) * LOAN_BUCKETS >> 32];
}

static struct loan *loan_at(const struct ring *ring, u32 link) {
    return link ? &ledger_of(ring)->loans[link - 1] : NULL;
}

static bool is_buffer(const struct loan *loan) {
    return loan->kind >= LOAN_PROVIDED;
}

static struct loan *search(const struct ring *ring, u32 link, u64 key, bool wants_buffer) {
    struct loan *loan = loan_at(ring, link);
    while (loan && (loan->key != key || is_buffer(loan) != wants_buffer)) {
        loan = loan_at(ring, loan->next);
    }
    return loan;
}

struct loan *next_loan(const struct ring *ring, u64 key, const struct loan *previous) {
    return search(ring, previous ? previous->next : *bucket_of(ring, key), key, false);
}

struct loan *find_buffer(const struct ring *ring, u32 group, u32 id) {
    u64 key = group << 16 | id;
    return search(ring, *bucket_of(ring, key), key, true);
}

static struct loan *find_request(const struct ring *ring, u64 key) {
    struct loan *loan = next_loan(ring, key, NULL);
    while (loan && loan->kind != LOAN_REQUEST) {
        loan = next_loan(ring, key, loan);
    }
    return loan;
}

static void insert(const struct thread *thread, struct ring *ring, struct loan loan) {
    struct ledger *ledger = ledger_of(ring);
    u32 link = ledger->first_free, *bucket = bucket_of(ring, loan.key);
    if (link) {
        ledger->first_free = loan_at(ring, link)->next;
    } else if (ledger->loan_limit < MAX_LOANS) {
        link = ++ledger->loan_limit;
    } else {
        return give_up_rings(thread);
    }
    if (UNLIKELY(loan.kind == LOAN_UNKNOWN)) {
        hold_off_exactness(thread);
    }
    loan.next = *bucket;
    *loan_at(ring, link) = loan;
    *bucket = link;
}

static void remove_all(struct ring *ring, u64 key, bool wants_buffer) {
    struct ledger *ledger = ledger_of(ring);
    for (u32 *place = bucket_of(ring, key), link; (link = *place);) {
        struct loan *loan = loan_at(ring, link);
        if (loan->key != key || is_buffer(loan) != wants_buffer) {
            place = &loan->next;
            continue;
        }
        if (UNLIKELY(loan->kind == LOAN_UNKNOWN)) {
            allow_exactness();
        }
        *place = loan->next;
        loan->kind = LOAN_FREE;
        loan->next = ledger->first_free;
        ledger->first_free = link;
    }
}

bool add_request(const struct thread *thread, struct ring *ring, u64 key) {
    struct loan *request = find_request(ring, key);
    if (request) {
        request->bytes++;
    } else {
        insert(thread, ring, (struct loan){.key = key, .bytes = 1, .kind = LOAN_REQUEST});
    }
    return request;
}

void add_loan(const struct thread *thread, struct ring *ring, struct loan loan, bool is_shared_key) {
    u32 others = 0;
    for (const struct loan *other = NULL; is_shared_key && (other = next_loan(ring, loan.key, other)); others++) {
        if (other->kind == LOAN_UNKNOWN || (other->kind == loan.kind && other->address == loan.address &&
                                            other->bytes >= loan.bytes && other->skipped == loan.skipped)) {
            return;
        }
    }
    insert(thread, ring, others < MOST_SHARED_LOANS ? loan : (struct loan){.key = loan.key, .kind = LOAN_UNKNOWN});
}

void provide_buffer(const struct thread *thread, struct ring *ring, u32 group, u32 id, u64 address, u32 bytes) {
    struct loan buffer = {.key = group << 16 | id, .address = address, .bytes = bytes, .kind = LOAN_PROVIDED};
    struct loan *known = find_buffer(ring, group, id);
    if (known) {
        buffer.next = known->next;
        *known = buffer;
    } else {
        insert(thread, ring, buffer);
    }
}

void end_request(struct ring *ring, u64 key) {
    struct loan *request = find_request(ring, key);
    if (request && --request->bytes == 0) {
        remove_all(ring, key, false);
    }
}

RARE void forget_requests(struct ring *ring) {
    const struct ledger *ledger = ledger_of(ring);
    for (const struct loan *loan = ledger->loans; loan < ledger->loans + ledger->loan_limit; loan++) {
        if (loan->kind == LOAN_REQUEST) {
            remove_all(ring, loan->key, false);
        }
    }
}

RARE void forget_buffers(struct ring *ring, u32 group) {
    const struct ledger *ledger = ledger_of(ring);
    for (const struct loan *loan = ledger->loans; loan < ledger->loans + ledger->loan_limit; loan++) {
        if (is_buffer(loan) && loan->key >> 16 == group) {
            remove_all(ring, loan->key, true);
        }
    }
}

RARE bool has_writing_request(const struct ring *ring) {
    const struct ledger *ledger = ledger_of(ring);
    for (const struct loan *loan = ledger->loans; loan < ledger->loans + ledger->loan_limit; loan++) {
        if (loan->kind > LOAN_REQUEST && !is_buffer(loan)) {
            return true;
        }
    }
    return false;
}
