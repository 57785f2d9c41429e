/* What the kernel has finished: its loans are logged, if the group is exact, and leave the ledger. */
#include "async/async.h"
#include "log/log.h"
#include "memory/memory.h"
#include "token/token.h"

enum { HAS_BUFFER = 1, HAS_MORE = 2, BUFFER_ID_SHIFT = 16, SECTOR_BYTES = 512 };

struct uring_completion {
    u64 key;
    int result;
    u32 flags;
};

struct aio_completion {
    u64 data, key;
    s64 result, second_result;
};

/* The tail of a ring of these lies in the spare field of the first. */
struct provided_buffer {
    u64 address;
    u32 bytes;
    u16 id, tail;
};

void read_provided_buffers(const struct thread *thread, struct ring *ring) {
    struct ledger *ledger = ledger_of(ring);
    for (struct buffer_group *group = ledger->groups; group < ledger->groups + ledger->group_count; group++) {
        struct provided_buffer buffer;
        if (!group->entries || !read_program(&buffer, group->address, sizeof buffer)) {
            continue;
        }
        u16 tail = buffer.tail;
        for (u16 at = (u16)(tail - MIN((u32)(u16)(tail - group->seen), group->entries)); at != tail; at++) {
            if (read_program(&buffer, group->address + (at & (group->entries - 1)) * sizeof buffer, sizeof buffer)) {
                provide_buffer(thread, ring, group->id, buffer.id, buffer.address, buffer.bytes);
            }
        }
        group->seen = tail;
    }
}

static void log_written(struct thread *thread, u64 address, u64 bytes) {
    expect_large_event(thread, bytes);
    log_memory(thread, address, bytes);
}

/* A device writes with no page fault, so write tracking has not seen it. */
static void log_sectors(struct thread *thread, u64 address, u64 bytes) {
    u64 at = address;
    while (at < address + bytes && guarded_touch((void *)at) == 0) {
        at = PAGE_START(at) + PAGE_BYTES;
    }
    log_written(thread, address, MIN(at - address, bytes));
}

/* Direct I/O fills whole sectors, and may clear the rest of a buffer, whatever its result says. */
static void log_data(struct thread *thread, const struct loan *loan, long result, bool may_be_direct) {
    if (may_be_direct && loan->bytes % SECTOR_BYTES == 0 && result != -EAGAIN && result != -ECANCELED) {
        log_sectors(thread, loan->address, loan->bytes);
    } else if (result > loan->skipped) {
        log_written(thread, loan->address, MIN((u64)result - loan->skipped, (u64)loan->bytes));
    } else if (result == -EFAULT) {
        interrupt_exactness(thread);
    }
}

/* False if the ledger does not have the buffer. */
static bool take_buffer(struct thread *thread, struct ring *ring, const struct loan *choice, long result, u32 id) {
    struct loan *buffer = find_buffer(ring, (u32)choice->address, id);
    if (buffer) {
        log_data(thread, buffer, result, choice->bytes);
        /* A program that has seen this completion may have provided the buffer again already. */
        if (is_exact_holder(thread) && !ring->is_catching_up) {
            buffer->kind = LOAN_RETURNED;
        }
    }
    return buffer;
}

/* If a device may have done it, every page has to count as written. */
static RARE void note_unknown_write(struct thread *thread, long result, bool may_be_direct) {
    interrupt_exactness(thread);
    if (may_be_direct && result > 0 && result % SECTOR_BYTES == 0) {
        untrack(thread, 0, USER_ADDRESS_LIMIT);
    }
}

static void complete(struct thread *thread, struct ring *ring, u64 key, long result, u32 flags) {
    bool is_known = false, is_opaque = false, may_be_direct = false, lacks_buffer = flags & HAS_BUFFER;
    for (const struct loan *loan = NULL; (loan = next_loan(ring, key, loan)); is_known = true) {
        if (loan->kind == LOAN_DATA || loan->kind == LOAN_SECTORS) {
            log_data(thread, loan, result, loan->kind == LOAN_SECTORS);
        } else if (loan->kind == LOAN_WHOLE) {
            log_written(thread, loan->address, loan->bytes);
        } else if (loan->kind == LOAN_CHOICE && flags & HAS_BUFFER) {
            lacks_buffer &= !take_buffer(thread, ring, loan, result, flags >> BUFFER_ID_SHIFT);
            may_be_direct |= loan->bytes;
        }
        is_opaque |= loan->kind == LOAN_UNKNOWN;
    }
    if (UNLIKELY(!is_known || is_opaque || lacks_buffer)) {
        note_unknown_write(thread, result, (!is_known || may_be_direct) && !is_opaque && !(flags & HAS_MORE));
    }
    if (!(flags & HAS_MORE)) {
        end_request(ring, key);
    } else if (UNLIKELY(!is_known) && flags & HAS_BUFFER) {
        /* An old receive would end each return to exactness at once. An old accept or poll may be rare. */
        add_request(thread, ring, key);
        add_loan(thread, ring, (struct loan){.key = key, .kind = LOAN_UNKNOWN}, false);
    }
}

static void read_slot(struct thread *thread, struct ring *ring, const void *slot) {
    if (ring->kind == RING_AIO) {
        const struct aio_completion *event = slot;
        complete(thread, ring, event->key, event->result, 0);
    } else {
        const struct uring_completion *entry = slot;
        complete(thread, ring, entry->key, entry->result, entry->flags);
    }
}

void read_completions(struct thread *thread, struct ring *ring) {
    const struct ring_view *view = main_view(ring);
    if (!view) {
        return;
    }
    const u32 *words = real_words(view);
    u32 from = ring->seen, tail = ring->seen = LOAD(words[RING_TAIL]), count = slots_between(ring, from, tail);
    if (!count || !open_ledger(thread, ring)) {
        return;
    }
    read_provided_buffers(thread, ring);
    for (u32 i = 0; i < count && count <= ring->slots; i++) {
        read_slot(thread, ring, (const u8 *)words + slot_offset(ring, slot_of(ring, from + i)));
    }
    /* An observed program can free slots that the kernel fills again before they are read here. */
    if (UNLIKELY(slots_between(ring, from, LOAD(words[RING_TAIL])) > ring->slots)) {
        interrupt_exactness(thread);
        log_all_loans(thread, ring);
        forget_requests(ring);
    }
}

/* For requests that have ended with no completion. */
RARE void log_all_loans(struct thread *thread, const struct ring *ring) {
    const struct ledger *ledger = ledger_of(ring);
    for (const struct loan *loan = ledger->loans; loan < ledger->loans + ledger->loan_limit; loan++) {
        if (loan->kind >= LOAN_DATA && loan->kind <= LOAN_WHOLE) {
            log_sectors(thread, loan->address, loan->bytes);
        }
    }
}
