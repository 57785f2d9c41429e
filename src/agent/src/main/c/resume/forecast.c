/*
 * Whether to run alone from here. Closing the pages costs some microseconds, and so does each touch of them, so it pays
 * only if the next call is far off. As a branch predictor does, this remembers for each place in the program whether it
 * was the last few times.
 *
 * The group's credit bounds what wrong guesses cost. Time spent alone earns it, and the work on pages uses it up. A
 * group without credit takes turns for a while, and for longer each time.
 */
#include "resume/resume.h"

#define SHORTEST_LONG_RUN_NS (40 * MICROSECOND_NS)
/* A fault and a single step, which happen outside what is timed here. */
#define TOUCH_NS (8 * MICROSECOND_NS)
/* More than this is the scheduler's doing. */
#define LARGEST_COST_NS MILLISECOND_NS
#define MOST_CREDIT_NS (4 * MILLISECOND_NS)
#define SHORTEST_REST_NS (2 * MILLISECOND_NS)
#define LONGEST_REST_NS (4 * SECOND_NS)
enum { RUN_PER_COST = 8, RUN_PER_CREDIT = 5, PLACE_BITS = 10, MOST_GUESSES = 128 };

/* From -2 to 2: how often the next call was far off, against how often it was near. */
static signed char leanings[1 << PLACE_BITS];

/* Those since the last call. `at_ns` counts the program's own time. */
static struct guess {
    u32 place;
    u64 at_ns;
} guesses[MOST_GUESSES];
static u32 guess_count;
static u64 program_ns, unpaid_ns, closing_cost_ns;

/* The stack pointer tells apart the callers of a library's function. */
static u32 place_of(const struct thread *thread) {
    u64 mixed = (pc_of(&thread->registers) ^ stack_pointer_of(&thread->registers) << 20) * 0x9e3779b97f4a7c15;
    return (u32)(mixed >> (64 - PLACE_BITS));
}

static void learn(void) {
    u64 long_run_ns = MAX((u64)SHORTEST_LONG_RUN_NS, RUN_PER_COST * closing_cost_ns);
    for (const struct guess *guess = guesses; guess < guesses + guess_count; guess++) {
        int leaning = leanings[guess->place] + (program_ns - guess->at_ns >= long_run_ns ? 1 : -1);
        leanings[guess->place] = (signed char)MAX(-2, MIN(2, leaning));
    }
    guess_count = 0;
}

RARE void note_run_end(struct thread *thread, enum run_end end) {
    thread->last_run_end = end;
    if (!thread->run_began_ns) {
        return;
    }
    u64 run_ns = monotonic_ns(thread) - thread->run_began_ns;
    run_ns -= end == RUN_ENDS_AT_TOUCH ? MIN(run_ns, (u64)TOUCH_NS / 2) : 0;
    program_ns += run_ns;
    unpaid_ns += thread->mode == MODE_ALONE ? run_ns : 0;
    thread->run_began_ns = 0;
    if (end != RUN_ENDS_AT_TOUCH) {
        learn();
    }
}

static bool has_credit(struct parallel *parallel, u64 now_ns) {
    parallel->credit_ns += (s64)(unpaid_ns / RUN_PER_CREDIT);
    unpaid_ns = 0;
    if (parallel->credit_ns >= MOST_CREDIT_NS) {
        parallel->credit_ns = MOST_CREDIT_NS;
        parallel->rest_ns = 0;
    } else if (parallel->credit_ns < 0) {
        parallel->rest_ns = MIN(MAX(2 * parallel->rest_ns, (u64)SHORTEST_REST_NS), (u64)LONGEST_REST_NS);
        parallel->rest_until_ns = now_ns + parallel->rest_ns;
        parallel->credit_ns = MOST_CREDIT_NS / 2;
    } else if (!parallel->runs) {
        parallel->credit_ns = MOST_CREDIT_NS;
    }
    return now_ns >= parallel->rest_until_ns;
}

/* A touch is seen only if those before it were stepped over, so one that is not yet known gets the benefit of the
 * doubt.
 */
RARE bool expects_long_run(struct thread *thread, enum run_end last, u64 now_ns) {
    u32 place = place_of(thread);
    bool is_guess = last == RUN_ENDS_AT_CALL || last == RUN_ENDS_AT_TOUCH;
    if (is_guess && guess_count < MOST_GUESSES) {
        guesses[guess_count++] = (struct guess){place, program_ns};
    }
    return has_credit(&thread->group->parallel, now_ns) && (!is_guess || leanings[place] >= (last == RUN_ENDS_AT_CALL));
}

/* Opening the pages again will take as long as closing them did. */
RARE void pay_for_pages(struct thread *thread, enum run_end last, u64 began_ns, u64 now_ns) {
    u64 cost_ns = MIN(2 * (now_ns - began_ns), (u64)LARGEST_COST_NS);
    if (last == RUN_ENDS_AT_TOUCH) {
        cost_ns += TOUCH_NS;
    } else if (last != RUN_ENDS_AT_STEP) {
        closing_cost_ns = (3 * closing_cost_ns + MIN(cost_ns, 4 * closing_cost_ns + TOUCH_NS)) / 4;
    }
    thread->group->parallel.credit_ns -= (s64)cost_ns;
    charge_delay(thread->group, cost_ns, now_ns);
}
