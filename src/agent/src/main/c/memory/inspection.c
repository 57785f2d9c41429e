/* The ranges of code that are inspected, the protection of their pages, and what that may cost. */
#include "memory/inspection.h"
#include "requests/requests.h"

/* In steps. HotSpot takes a third of the budget to get to its first CPUID. */
enum { MOST_DEBT = 512, RESERVE_FOR_NEW_CODE = 64, PRICE_OF_FAULT = 2, PRICE_OF_QUESTION = 8, REWARD_FOR_FIND = 64 };
/* A file's page may be hot for other code, and must leave some of the budget to generated code. */
enum { RESERVE_AGAINST_FILES = MOST_DEBT / 2 };
enum { BYTES_CLOSED_FOR_A_FAULT = 1 << 19 };
#define REPAYMENT_NS (10 * MILLISECOND_NS)

/* With io_uring or AIO the kernel may write at any time. */
static bool may_inspect(const struct thread *thread) {
    return (thread->mode == MODE_HOLDER || thread->mode == MODE_ALONE) && LOAD(thread->group->state) == GROUP_EXACT &&
           !LOAD(local.is_leaving) && !LOAD(agent_data.asynchronous.count);
}

static bool pay(u32 price, u32 reserve) {
    if (inspected.debt + price + reserve > MOST_DEBT || !inspected.repaid_ns) {
        u64 now_ns = kernel_monotonic_ns(), repayments = (now_ns - inspected.repaid_ns) / REPAYMENT_NS;
        inspected.debt -= (u32)MIN(repayments, (u64)inspected.debt);
        inspected.repaid_ns += repayments * REPAYMENT_NS;
    }
    bool can_pay = inspected.debt + price + reserve <= MOST_DEBT;
    inspected.debt += can_pay ? price : 0;
    return can_pay;
}

void reward_find(void) {
    inspected.debt -= MIN(inspected.debt, (u32)REWARD_FOR_FIND);
}

/* Not noted as the agent's own, since a filter that forbids it only turns inspection off. */
static bool protect(u64 start, u64 end, u32 protection) {
    return noted_call(NOT_OWN_CALL, __NR_mprotect, start, end - start, protection, 0, 0, 0) == 0;
}

static bool close_pages(const struct code_range *range, u64 start, u64 end) {
    return protect(MAX(start, range->start), MIN(end, range->end), range->protection & ~(u32)PROT_EXEC);
}

static struct code_range *range_at(u64 address) {
    for (struct code_range *range = inspected.ranges; range < inspected.ranges + inspected.count; range++) {
        if (address >= range->start && address < range->end) {
            return range;
        }
    }
    return NULL;
}

/* Under the lock. The count of releases comes before the list shrinks, for a thread whose fault is under way. */
static void release_range(struct code_range *range) {
    protect(range->start, range->end, range->protection);
    ADD(inspected.releases, 1);
    *range = inspected.ranges[inspected.count - 1];
    STORE(inspected.count, inspected.count - 1);
    inspected.hides_write_access &= inspected.count != 0;
}

static void add_range(struct code_range range) {
    inspected.ranges[inspected.count] = range;
    STORE(inspected.count, inspected.count + 1);
}

/* What lies beside the part stays inspected, as far as the list has room. */
static void release_part(struct code_range *range, u64 start, u64 end) {
    struct code_range before = *range, after = *range;
    before.end = start;
    after.start = end;
    if (before.start < before.end && inspected.count < MAX_INSPECTED_RANGES) {
        add_range(before);
        range->start = start;
    }
    if (after.start < after.end && inspected.count < MAX_INSPECTED_RANGES) {
        add_range(after);
        range->end = end;
    }
    release_range(range);
}

static void release_overlapping(u64 start, u64 bytes, bool wholly) {
    u64 end = bytes > USER_ADDRESS_LIMIT || start > USER_ADDRESS_LIMIT ? ~0UL : ALIGN_UP(start + bytes, PAGE_BYTES);
    if (!LOAD(inspected.count)) {
        return;
    }
    spin_lock(&inspected.lock);
    for (u32 index = 0; index < inspected.count;) {
        struct code_range *range = &inspected.ranges[index];
        if (!bytes || start >= range->end || end <= range->start) {
            index++;
        } else if (wholly) {
            release_range(range);
        } else {
            release_part(range, PAGE_START(start), end);
        }
    }
    STORE(inspected.lock, 0);
}

RARE void release_code(u64 start, u64 bytes) {
    release_overlapping(start, bytes, true);
}

/* Whichever thread next goes to the program takes the offers. */
RARE void release_code_for_one_call(void) {
    spin_lock(&inspected.lock);
    u32 offers = LOAD(inspected.offer_count);
    for (; inspected.count; release_range(inspected.ranges)) {
        if (offers < MAX_OFFERED_RANGES) {
            const struct code_range *range = inspected.ranges;
            inspected.offers[offers++] = (struct code_range){.start = range->start,
                                                             .end = range->end,
                                                             .protection = range->protection,
                                                             .is_suspect = range->is_suspect};
            STORE(inspected.offer_count, offers);
        }
    }
    STORE(inspected.lock, 0);
}

/* A page that could not be opened again would be fatal. Code from before the kernel's MDWE may even be writable. */
static bool can_reopen(void) {
    long flags = noted_call(NOT_OWN_CALL, __NR_prctl, PR_GET_MDWE, 0, 0, 0, 0, 0);
    return flags == 0 || flags == -EINVAL;
}

static bool is_inspectable(const struct thread *thread, u64 bytes, u32 protection) {
    return (protection & ~(u32)PROT_WRITE) == (PROT_READ | PROT_EXEC) && bytes && settings.traps_generated_code &&
           !LOAD(inspected.is_forbidden) && may_inspect(thread);
}

static u32 price_of_closing(u64 bytes) {
    return (u32)MIN(bytes / BYTES_CLOSED_FOR_A_FAULT, (u64)MOST_DEBT / 4);
}

static void join_last_range(void) {
    const struct code_range *last = &inspected.ranges[inspected.count - 1];
    struct code_range *neighbour = range_at(last->start - 1) ?: range_at(last->end);
    if (neighbour && neighbour->protection == last->protection && neighbour->is_suspect == last->is_suspect) {
        neighbour->start = MIN(neighbour->start, last->start);
        neighbour->end = MAX(neighbour->end, last->end);
        STORE(inspected.count, inspected.count - 1);
    }
}

static void inspect(struct thread *thread, u64 start, u64 bytes, u32 protection, bool is_suspect) {
    if (!is_inspectable(thread, bytes, protection) || !pay(1 + price_of_closing(bytes), RESERVE_FOR_NEW_CODE) ||
        !can_reopen()) {
        return;
    }
    u64 end = start + ALIGN_UP(bytes, PAGE_BYTES);
    release_overlapping(start, bytes, false);
    spin_lock(&inspected.lock);
    if (inspected.count == MAX_INSPECTED_RANGES) {
        release_range(&inspected.ranges[inspected.releases % MAX_INSPECTED_RANGES]);
    }
    struct code_range *range = &inspected.ranges[inspected.count];
    add_range((struct code_range){.start = start, .end = end, .protection = protection, .is_suspect = is_suspect});
    /* If exactness ends now, a thread that runs free either sees the range before its call, or is seen here. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (!is_inspectable(thread, bytes, protection)) {
        STORE(inspected.count, inspected.count - 1);
    } else if (!close_pages(range, start, end)) {
        release_range(range);
    } else {
        join_last_range();
    }
    STORE(inspected.lock, 0);
}

RARE void inspect_new_code(struct thread *thread, u64 start, u64 bytes, u32 protection) {
    inspect(thread, start, bytes, protection, false);
}

/* Before any mapping changes. A thread that runs free drops them. */
RARE void take_offered_code(struct thread *thread) {
    u32 count = __atomic_exchange_n(&inspected.offer_count, 0, __ATOMIC_SEQ_CST);
    for (const struct code_range *offer = inspected.offers;
         offer < inspected.offers + MIN(count, (u32)MAX_OFFERED_RANGES); offer++) {
        inspect(thread, offer->start, offer->end - offer->start, offer->protection, offer->is_suspect);
    }
}

RARE void inspect_if_anonymous(struct thread *thread, u64 start, u64 bytes, u32 protection) {
    if (is_inspectable(thread, bytes, protection) && pay(PRICE_OF_QUESTION, RESERVE_FOR_NEW_CODE) &&
        ask_recorder(thread, REQUEST_MAY_INSPECT, start, ALIGN_UP(bytes, PAGE_BYTES), 0) == ANSWER_DONE) {
        inspect_new_code(thread, start, bytes, protection);
    }
}

static void close_ranges_with(u32 access) {
    spin_lock(&inspected.lock);
    for (u32 index = inspected.count; index-- > 0;) {
        struct code_range *range = &inspected.ranges[index];
        u64 start = MAX(range->open_start, range->start), end = MIN(range->open_end, range->end);
        if (start < end && range->protection & access) {
            range->open_start = range->open_end = 0;
            if (!pay(1 + price_of_closing(end - start), 0) || !close_pages(range, start, end)) {
                release_range(range);
            }
        }
    }
    inspected.hides_write_access = false;
    STORE(inspected.lock, 0);
}

RARE void forbid_inspection(void) {
    STORE(inspected.is_forbidden, 1);
    release_all_code();
}

/* The kernel does not fault to the agent's handler, and must meet each mapping as the program has made it. */
RARE void prepare_code_for_call(struct thread *thread, const struct call *call) {
    const u64 *a = call->arguments;
    const struct call_row *row = call->row;
    if (inspected.offer_count) {
        take_offered_code(thread);
    }
    if (!may_inspect(thread) || row->handling == HANDLING_FALLBACK) {
        return release_all_code();
    }
    switch (call->number) {
    case __NR_mmap:
        release_overlapping(a[0], a[3] & MAP_FIXED ? a[1] : 0, false);
        break;
    case __NR_munmap:
    case __NR_mprotect:
    case __NR_pkey_mprotect:
        release_overlapping(a[0], a[1], a[2] & PROT_GROWSDOWN && call->number != __NR_munmap);
        break;
    case __NR_mremap:
        release_code(a[0], a[1]);
        release_code(a[4], a[3] & MREMAP_FIXED ? a[2] : 0);
        break;
    case __NR_shmat:
        return release_all_code();
    case __NR_futex:
        /* The kernel refuses a shared futex on a page that cannot be written, and may look after the token is gone. */
        release_code(a[0], sizeof(u32));
        break;
    case __NR_clone:
    case __NR_clone3:
    case __NR_fork:
        /* In a child, the parts of a mapping never join again. */
        return close_ranges_with(PROT_EXEC);
    }
    if (inspected.hides_write_access &&
        (row->handling == HANDLING_SPECIAL || row->outputs[0].shape != SHAPE_NONE || call->number == __NR_futex)) {
        close_ranges_with(PROT_WRITE);
    }
}

static u32 reserve_against(const struct code_range *range) {
    return range->is_suspect ? RESERVE_AGAINST_FILES : 0;
}

/* Under the lock. False if the range has to be released. */
static bool change_page(struct thread *thread, struct code_range *range, u64 page, u32 access, u64 pc) {
    u64 first = PAGE_START(pc), end = PAGE_START(pc + LONGEST_INSTRUCTION_BYTES - 1) + PAGE_BYTES;
    bool is_suspect = false;
    if (access == PROT_WRITE && (page < first || page >= end)) {
        return close_pages(range, page, page + PAGE_BYTES);
    }
    if (access == PROT_EXEC && !(is_suspect = range->is_suspect || may_read_outside_world(page))) {
        range->open_start = range->open_end ? MIN(range->open_start, page) : page;
        range->open_end = MAX(range->open_end, page + PAGE_BYTES);
        inspected.hides_write_access |= !!(range->protection & PROT_WRITE);
        return protect(page, page + PAGE_BYTES, range->protection & ~(u32)PROT_WRITE);
    }
    /* An instruction that writes to its own page takes a step too. */
    struct inspected_step *step = &thread->inspected_step;
    step->start = MAX(first, range->start);
    step->end = MIN(end, range->end);
    step->goes_on = is_suspect;
    step->reserve = reserve_against(range);
    step->pc = protect(step->start, step->end, range->protection) ? pc : 0;
    return step->pc;
}

RARE enum code_access allow_code_access(struct thread *thread, u64 address, u32 access, u64 pc) {
    struct inspected_step *step = &thread->inspected_step;
    spin_lock(&inspected.lock);
    struct code_range *range = range_at(address);
    /* Another thread may have released it since the fault. If not, the fault comes again. */
    bool is_allowed = range ? range->protection & access : step->seen_releases != inspected.releases;
    if (range && is_allowed &&
        !(may_inspect(thread) && pay(PRICE_OF_FAULT, reserve_against(range)) &&
          change_page(thread, range, PAGE_START(address), access, pc))) {
        release_range(range);
    }
    step->seen_releases = inspected.releases;
    STORE(inspected.lock, 0);
    return !is_allowed ? ACCESS_IS_FORBIDDEN : range && step->pc == pc ? ACCESS_TAKES_STEP : ACCESS_IS_ALLOWED;
}

bool may_step_on(struct thread *thread, u64 pc) {
    const struct inspected_step *step = &thread->inspected_step;
    return step->goes_on && pc >= step->start && pc < step->end && may_inspect(thread) && pay(1, step->reserve);
}

RARE void close_stepped_pages(struct thread *thread) {
    struct inspected_step *step = &thread->inspected_step;
    step->pc = 0;
    spin_lock(&inspected.lock);
    struct code_range *range = range_at(step->start);
    if (range && !close_pages(range, step->start, step->end)) {
        release_range(range);
    }
    STORE(inspected.lock, 0);
}
