/*
 * A thread's own log, for when its group is observed.
 *
 * Logging a record writes to the thread's block and to the log block that it owns, and to nothing else. Going on to the
 * next log block is as private, as long as the recorder keeps up. If it does not, the ring grows within the service's
 * budget, and beyond that overwrites its oldest block: the latest events are those that explain a crash.
 */
#include "log/log.h"

/* So many blocks of each thread are outside the budget. */
enum { OWN_BLOCKS = 2, RECORD_COUNT_SHIFT = 16 };

/* Links each ring from the latest block to the oldest, and on from there. */
static u16 next_block[MAX_BLOCKS];

static struct observed_block *observed_block(u32 number) {
    return (struct observed_block *)block_at(number);
}

static bool is_drained(const struct observed_block *block) {
    return (u32)LOAD(block->taken) == block->published;
}

/* One thread gets no more than a quarter, so that some is left for the next. */
static bool take_from_budget(const struct observed_log *log) {
    if (log->block_count >= settings.block_count / 4 || LOAD(arena.budgeted_blocks) >= settings.block_count) {
        return false;
    }
    ADD(arena.budgeted_blocks, 1);
    ADD(shared_buffer.budgeted_blocks, 1);
    return true;
}

static bool add_block(struct observed_log *log) {
    long number = log->block_count < OWN_BLOCKS || take_from_budget(log) ? claim_observed_block() : -1;
    if (number < 0) {
        return false;
    }
    if (!log->block_count++) {
        log->block = (u32)number;
        next_block[number] = (u16)number;
    }
    next_block[number] = next_block[log->block];
    next_block[log->block] = (u16)number;
    return true;
}

/* The exchange settles with the recorder which records it has got. */
static void begin_block(struct observed_log *log, u32 number) {
    struct observed_block *block = observed_block(number);
    u64 use = ((LOAD(block->taken) >> 32) + 1) << 32;
    u32 taken = (u32)__atomic_exchange_n(&block->taken, use | BLOCK_IS_CHANGING, __ATOMIC_SEQ_CST);
    u16 lost = (u16)((block->published >> RECORD_COUNT_SHIFT) - (taken >> RECORD_COUNT_SHIFT));
    if (lost) {
        ADD(this_process()->lost_events, lost);
    }
    STORE(block->published, 0);
    STORE(block->taken, use);
    log->block = number;
    log->published = 0;
}

static RARE bool move_to_next_block(struct observed_log *log) {
    u64 generation = LOAD(shared_buffer.generation);
    if (log->generation != generation) {
        *log = (struct observed_log){.generation = generation};
    }
    bool can_reuse = log->block_count && is_drained(observed_block(next_block[log->block]));
    if (!can_reuse && !add_block(log) && !log->block_count) {
        return false;
    }
    begin_block(log, next_block[log->block]);
    return true;
}

u8 *begin_observed(struct thread *thread, enum observed_kind kind, u8 argument_count, u64 now_ns) {
    enum { LAST_START = BLOCK_BYTES - sizeof(struct observed_block) - LARGEST_RECORD_BYTES };
    struct observed_log *log = &thread->observed_log;
    u32 sequence = thread->observed_events++;
    if (UNLIKELY(!LOAD(local.has_buffer) || ((log->generation != LOAD(shared_buffer.generation) || !log->block_count ||
                                              (u16)log->published > LAST_START) &&
                                             !move_to_next_block(log)))) {
        ADD(this_process()->lost_events, 1);
        return NULL;
    }
    struct observed_record *record = (void *)(observed_block(log->block)->records + (u16)log->published);
    *record = (struct observed_record){
        .kind = kind, .argument_count = argument_count, .tid = thread->tid, .sequence = sequence, .time_ns = now_ns};
    return (u8 *)(record + 1);
}

void commit_observed(struct thread *thread, const u8 *end) {
    struct observed_log *log = &thread->observed_log;
    struct observed_block *block = observed_block(log->block);
    u8 *start = block->records + (u16)log->published;
    ((struct observed_record *)start)->bytes = (u16)(end - start);
    log->published += (u32)(end - start) + (1 << RECORD_COUNT_SHIFT);
    STORE(block->published, log->published);
}

RARE void observe_signal(struct thread *thread, const siginfo_t *info, bool is_fatal) {
    enum observed_kind kind = is_fatal ? OBSERVED_FATAL_SIGNAL : OBSERVED_SIGNAL;
    u8 *body = may_observe() ? begin_observed(thread, kind, 0, monotonic_ns(thread)) : NULL;
    if (body) {
        memcpy(body, info, sizeof *info);
        memcpy(body + sizeof *info, &thread->registers, sizeof thread->registers);
        commit_observed(thread, body + sizeof *info + sizeof thread->registers);
    }
}
