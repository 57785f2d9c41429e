/*
 * What exactness costs a group: the time by which it could have been faster without the token, and without the answers
 * that only exactness needs.
 *
 * A thread that has waited could have run meanwhile. So what is lost is as much of its wait as it then has work for,
 * before it blocks or waits again. That is little for a helper that looks for work and finds none. Spinning takes a
 * core from others, and measurably costs half of its time. A long wait counts whole, because it may never end. However
 * many wait, no more is lost than the time that passes.
 *
 * The threads keep the account themselves, so it needs no recorder. Delay adds to a debt, which is paid off at the rate
 * of the budget. A debt that grows too large ends exactness.
 */
#include "core/core.h"

#define LARGEST_DEBT_NS (25 * MILLISECOND_NS)
#define LONG_WAIT_NS (4 * MILLISECOND_NS)
/* A delay is charged when it is over, to time that has passed before. */
#define LONGEST_LAG_NS (8 * MILLISECOND_NS)
/* Waiters look in more often than this, unless they were stopped. */
#define LARGEST_CHARGE_NS (200 * MILLISECOND_NS)

/* A budget of a second a second or more is one for all threads together. */
static bool adds_up_waits(void) {
    return LOAD(arena.delay_budget) >= WHOLE_BUDGET;
}

/* A debt below zero is a credit, which the recorder gives for the backlog of a pause. It lapses at the same rate. */
static s64 after_time(s64 debt_ns, u64 time_ns, u64 budget) {
    s64 paid_ns = (s64)(time_ns * budget / WHOLE_BUDGET);
    return debt_ns < 0 ? MIN(debt_ns + paid_ns, 0) : MAX(debt_ns - paid_ns, 0);
}

static void add_debt(struct group *group, u64 charge_ns, u64 charged_until_ns, u64 now_ns) {
    /* The second is the later one just after a checkpoint. */
    u64 since_ns = MAX(LOAD(group->debt_at_ns), charged_until_ns), budget = LOAD(arena.delay_budget);
    u64 elapsed_ns = MIN(now_ns - MIN(since_ns, now_ns), (u64)SECOND_NS * 1000), during_ns = MIN(elapsed_ns, charge_ns);
    /* The time before a delay pays only for earlier ones. */
    s64 debt_ns = after_time((s64)LOAD(group->debt_ns), elapsed_ns - during_ns, budget) + (s64)charge_ns;
    if (debt_ns > 0) {
        debt_ns = after_time(debt_ns, during_ns, budget);
    }
    STORE(group->debt_ns, (u64)debt_ns);
    STORE(group->debt_at_ns, now_ns);
    if (budget && debt_ns > (s64)(LARGEST_DEBT_NS * MAX(budget / WHOLE_BUDGET, 1UL))) {
        leave_exact(group, REASON_TOKEN_BUDGET);
    }
}

/* A checkpoint stops an observed group too, so its pause is no cost of exactness. */
RARE void charge_delay(struct group *group, u64 delay_ns, u64 now_ns) {
    if (LOAD(group->state) != GROUP_EXACT || LOAD(group->attention) & ATTENTION_RECORDER) {
        return;
    }
    delay_ns = MIN(delay_ns, (u64)LARGEST_CHARGE_NS);
    u64 until_ns = LOAD(group->charged_until_ns);
    u64 uncharged_ns = MIN(now_ns - MIN(until_ns, now_ns), MAX(delay_ns, (u64)LONGEST_LAG_NS));
    u64 lost_ns = MIN(delay_ns, uncharged_ns);
    if (SWAP_IF(group->charged_until_ns, until_ns, now_ns - uncharged_ns + lost_ns)) {
        ADD(group->delay_ns, lost_ns);
        add_debt(group, adds_up_waits() ? delay_ns : lost_ns, until_ns, now_ns);
    }
}

RARE void end_delayed_turn(struct thread *thread, u64 now_ns) {
    struct token_delay *delay = &thread->token_delay;
    u64 missed_work_ns = MIN(delay->ended_ns - delay->charged_ns, now_ns - delay->ended_ns);
    if (!adds_up_waits()) {
        charge_delay(thread->group, MAX(missed_work_ns, delay->spun_ns / 2), now_ns);
    }
    delay->ended_ns = 0;
}

RARE void begin_waiting_for_token(struct thread *thread, u64 now_ns) {
    if (thread->token_delay.ended_ns) {
        end_delayed_turn(thread, now_ns);
    }
    thread->token_delay.began_ns = thread->token_delay.charged_ns = now_ns;
}

RARE void note_waiting(struct thread *thread, u64 now_ns) {
    struct token_delay *delay = &thread->token_delay;
    if (now_ns - delay->began_ns > LONG_WAIT_NS || adds_up_waits()) {
        charge_delay(this_group(), now_ns - delay->charged_ns, now_ns);
        delay->charged_ns = now_ns;
    }
}

RARE void end_waiting(struct thread *thread, u64 now_ns) {
    note_waiting(thread, now_ns);
    thread->token_delay.ended_ns = thread->mode == MODE_HOLDER ? now_ns : 0;
}
