/*
 * What exactness costs a group: the time in which a thread waits for the token, or for an answer that only exactness
 * needs. Waits that overlap count once, since the program without them could have been no more than that much faster.
 *
 * The waiters keep the account themselves, so it needs no recorder. Delay adds to a debt, which is paid off at the rate
 * of the budget. A debt that grows too large ends exactness.
 */
#include "core/core.h"

#define LARGEST_DEBT_NS (25 * MILLISECOND_NS)
/* Waiters look in more often than this, unless they were stopped. */
#define LARGEST_CHARGE_NS (200 * MILLISECOND_NS)

static void add_debt(struct group *group, u64 charge_ns, u64 now_ns) {
    u64 budget = LOAD(arena.delay_budget);
    if (!budget) {
        return;
    }
    u64 debt_ns = LOAD(group->debt_ns), paid_ns = MIN(now_ns - LOAD(group->debt_at_ns), (u64)SECOND_NS * 1000);
    paid_ns = paid_ns * budget / WHOLE_BUDGET;
    debt_ns += budget < WHOLE_BUDGET ? charge_ns : charge_ns * LOAD(group->delayed_threads);
    /* The time before the wait can pay only for earlier ones. */
    paid_ns = MIN(paid_ns, LOAD(group->debt_ns) + charge_ns * budget / WHOLE_BUDGET);
    debt_ns -= MIN(debt_ns, paid_ns);
    STORE(group->debt_ns, debt_ns);
    STORE(group->debt_at_ns, now_ns);
    if (debt_ns > LARGEST_DEBT_NS) {
        leave_exact(group, REASON_TOKEN_BUDGET);
    }
}

RARE void begin_delay(struct group *group, u64 now_ns) {
    if (!LOAD(group->delayed_threads)) {
        STORE(group->charged_until_ns, now_ns);
    }
    ADD(group->delayed_threads, 1);
}

/* A checkpoint stops an observed group too, so its pause is no cost of exactness. */
RARE void charge_delay(struct group *group, u64 now_ns) {
    u64 since_ns = LOAD(group->charged_until_ns);
    if (now_ns > since_ns && SWAP_IF(group->charged_until_ns, since_ns, now_ns) && since_ns &&
        LOAD(group->state) == GROUP_EXACT && !(LOAD(group->attention) & ATTENTION_RECORDER)) {
        u64 charge_ns = MIN(now_ns - since_ns, (u64)LARGEST_CHARGE_NS);
        ADD(group->delay_ns, charge_ns);
        add_debt(group, charge_ns, now_ns);
    }
}

/* The recorder clears the count at each checkpoint, because a waiter may have been killed. */
RARE void end_delay(struct group *group, u64 now_ns) {
    charge_delay(group, now_ns);
    for (u32 count; (count = LOAD(group->delayed_threads)) && !SWAP_IF(group->delayed_threads, count, count - 1);) {
    }
}
