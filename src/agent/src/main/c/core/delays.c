/*
 * What exactness costs a group: the time by which it could have been faster without the token, and without the answers
 * that only exactness needs.
 *
 * A thread that has waited could have run meanwhile. So what is lost is as much of its wait as it then has work for,
 * which is little for a helper that looks for work and finds none. A long wait counts whole, because it may never end.
 * Delays that overlap count once, whatever the number of cores.
 *
 * The threads keep the account themselves, so it needs no recorder. Delay adds to a debt, which is paid off at the rate
 * of the budget. A debt that grows too large ends exactness.
 */
#include "core/core.h"

#define LARGEST_DEBT_NS (25 * MILLISECOND_NS)
#define LONG_WAIT_NS (4 * MILLISECOND_NS)
/* Waiters look in more often than this, unless they were stopped. */
#define LARGEST_CHARGE_NS (200 * MILLISECOND_NS)

/* A budget of a second a second or more is one for all threads together. */
static bool adds_up_waits(void) {
    return LOAD(arena.delay_budget) >= WHOLE_BUDGET;
}

static void add_debt(struct group *group, u64 charge_ns, u64 idle_ns) {
    u64 budget = LOAD(arena.delay_budget), debt_ns = LOAD(group->debt_ns);
    debt_ns -= MIN(debt_ns, MIN(idle_ns, (u64)SECOND_NS * 1000) * budget / WHOLE_BUDGET);
    debt_ns += adds_up_waits() ? charge_ns : charge_ns - charge_ns * budget / WHOLE_BUDGET;
    STORE(group->debt_ns, debt_ns);
    if (budget && debt_ns > LARGEST_DEBT_NS * MAX(budget / WHOLE_BUDGET, 1UL)) {
        leave_exact(group, REASON_TOKEN_BUDGET);
    }
}

/* A checkpoint stops an observed group too, so its pause is no cost of exactness. */
RARE void charge_delay(struct group *group, u64 since_ns, u64 now_ns) {
    if (LOAD(group->state) != GROUP_EXACT || LOAD(group->attention) & ATTENTION_RECORDER) {
        return;
    }
    u64 until_ns = __atomic_exchange_n(&group->charged_until_ns, now_ns, __ATOMIC_SEQ_CST);
    until_ns = MIN(until_ns, now_ns);
    u64 whole_ns = MIN(now_ns - MIN(since_ns, now_ns), (u64)LARGEST_CHARGE_NS), new_ns = MIN(whole_ns, now_ns - until_ns);
    ADD(group->delay_ns, new_ns);
    if (adds_up_waits()) {
        add_debt(group, whole_ns, now_ns - until_ns);
    } else {
        add_debt(group, new_ns, now_ns - until_ns - new_ns);
    }
}

RARE void note_waiting(struct thread *thread, u64 now_ns) {
    struct token_delay *delay = &thread->token_delay;
    if (now_ns - delay->began_ns > LONG_WAIT_NS || adds_up_waits()) {
        charge_delay(this_group(), delay->charged_ns, now_ns);
        delay->charged_ns = now_ns;
    }
}

RARE void end_waiting(struct thread *thread, u64 now_ns) {
    note_waiting(thread, now_ns);
    thread->token_delay.ended_ns = thread->mode == MODE_HOLDER ? now_ns : 0;
}

RARE void end_delayed_turn(struct thread *thread, u64 now_ns) {
    struct token_delay *delay = &thread->token_delay;
    if (!adds_up_waits()) {
        charge_delay(thread->group, now_ns - MIN(delay->ended_ns - delay->began_ns, now_ns - delay->ended_ns), now_ns);
    }
    delay->ended_ns = 0;
}
