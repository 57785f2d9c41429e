/*
 * Whether to run alone from here. Closing the pages costs some microseconds, and so does each touch of them, so it pays
 * only if the next call is far off. As a branch predictor does, this remembers for each place in the program whether it
 * was the last few times.
 *
 * The group's credit bounds what wrong guesses cost. Time spent alone earns it, and the work on pages uses it up. A
 * group without credit takes turns for a while, and for longer each time. It then learns its hot pages anew.
 */
#include "resume/resume.h"
#include "pages/pages.h"

#define SHORTEST_LONG_RUN_NS (40 * MICROSECOND_NS)
/* More than this is the scheduler's doing. */
#define LARGEST_COST_NS MILLISECOND_NS
#define MOST_CREDIT_NS (12 * MILLISECOND_NS)
#define FIRST_CREDIT_NS (4 * MILLISECOND_NS)
#define SHORTEST_REST_NS (2 * MILLISECOND_NS)
#define LONGEST_REST_NS (4 * SECOND_NS)
enum { RUN_PER_COST = 8, RUN_PER_CREDIT = 3, MOST_GUESSES = 128, MOST_LEANING = 2, CALLS_PER_SAMPLE = 31 };
/* Each tick of a run pays for so many short runs, as when one request in twenty is a heavy one. */
enum { LEANING_PER_TICK = 12, MOST_COUNTED_TICKS = 8 };
enum { PLACE_SETS = 512, PLACES_PER_SET = 4 };

static struct place {
    u32 name;
    int leaning; /* how often the next call was far off, against how often it was near */
} places[PLACE_SETS][PLACES_PER_SET];

/* Those since the last call. `at_ns` counts the program's own time. */
static struct guess {
    struct place *place;
    u64 at_ns;
} guesses[MOST_GUESSES];
static u32 guess_count, untimed_calls, evictions;
static struct place *untimed_place;
static u64 program_ns, unpaid_ns, closing_cost_ns, trap_cost_ns;

/* The stack pointer tells apart the callers of a library's function. */
static struct place *place_of(const struct thread *thread) {
    u64 mixed = (pc_of(&thread->registers) ^ stack_pointer_of(&thread->registers) << 20) * 0x9e3779b97f4a7c15;
    u32 name = (u32)(mixed >> 32);
    struct place *set = places[(u64)name * PLACE_SETS >> 32], *free = NULL;
    for (struct place *place = set; place < set + PLACES_PER_SET; place++) {
        if (place->name == name) {
            return place;
        }
        free = place->name ? free : place;
    }
    free = free ?: &set[evictions++ % PLACES_PER_SET];
    *free = (struct place){.name = name};
    return free;
}

static void lean(struct place *place, bool was_long) {
    place->leaning += was_long ? place->leaning < MOST_LEANING : -(place->leaning > -MOST_LEANING);
}

static void learn(void) {
    u64 long_run_ns = MAX((u64)SHORTEST_LONG_RUN_NS, RUN_PER_COST * closing_cost_ns);
    for (const struct guess *guess = guesses; guess < guesses + guess_count; guess++) {
        lean(guess->place, program_ns - guess->at_ns >= long_run_ns);
    }
    guess_count = 0;
}

/* Unlike the clock, ticks do not count the time in which the process has no core. */
RARE void note_tick_in_run(const struct thread *thread) {
    int least = LEANING_PER_TICK * (int)MIN(thread->quiet_ticks, (u32)MOST_COUNTED_TICKS);
    if (!thread->run_began_ns && untimed_place) {
        untimed_place->leaning = MAX(untimed_place->leaning, least);
    }
    for (const struct guess *guess = guesses; thread->run_began_ns && guess < guesses + guess_count; guess++) {
        guess->place->leaning = MAX(guess->place->leaning, least);
    }
}

/* One sample in which the process lost its core must not count for much. */
static void average_in(u64 *average_ns, u64 sample_ns) {
    *average_ns = (3 * *average_ns + MIN(sample_ns, 4 * *average_ns + 4 * MICROSECOND_NS)) / 4;
}

RARE void note_run_end(struct thread *thread, enum run_end end) {
    thread->last_run_end = end;
    if (!thread->run_began_ns) {
        return;
    }
    u64 run_ns = monotonic_ns(thread) - thread->run_began_ns;
    thread->run_began_ns = 0;
    if (end == RUN_ENDS_AT_STEP) {
        /* One instruction takes no time, so this is the way out of the agent and back in. */
        return average_in(&trap_cost_ns, run_ns);
    }
    run_ns -= end == RUN_ENDS_AT_TOUCH ? MIN(run_ns, trap_cost_ns) : 0;
    program_ns += run_ns;
    unpaid_ns += thread->mode == MODE_ALONE ? run_ns : 0;
    if (end != RUN_ENDS_AT_TOUCH) {
        learn();
    }
}

/* Reading the clock twice would be a large part of a short run, so most of those go untimed. */
bool is_surely_short_run(const struct thread *thread) {
    untimed_place = place_of(thread);
    return untimed_place->leaning == -MOST_LEANING && ++untimed_calls % CALLS_PER_SAMPLE;
}

static bool has_credit(struct group *group, u64 now_ns) {
    struct parallel *parallel = &group->parallel;
    parallel->credit_ns += (s64)(unpaid_ns / RUN_PER_CREDIT);
    unpaid_ns = 0;
    if (!parallel->runs) {
        parallel->credit_ns = FIRST_CREDIT_NS;
    } else if (parallel->credit_ns >= MOST_CREDIT_NS) {
        parallel->credit_ns = MOST_CREDIT_NS;
        parallel->rest_ns /= 2;
    } else if (parallel->credit_ns < 0) {
        parallel->rest_ns = MIN(MAX(2 * parallel->rest_ns, (u64)SHORTEST_REST_NS), (u64)LONGEST_REST_NS);
        parallel->rest_until_ns = now_ns + parallel->rest_ns;
        parallel->credit_ns = FIRST_CREDIT_NS / 2;
        empty_hot_list(group, now_ns);
    }
    return now_ns >= parallel->rest_until_ns;
}

/* After a long wait, runs are long. And a touch is seen only if those before it were stepped over. */
static bool gets_benefit_of_doubt(const struct thread *thread, enum run_end last) {
    return last == RUN_ENDS_AT_TOUCH || thread->token_delay.ended_ns > thread->token_delay.began_ns + MILLISECOND_NS;
}

RARE bool expects_long_run(struct thread *thread, enum run_end last, u64 now_ns) {
    struct place *place = last == RUN_ENDS_AT_CALL || last == RUN_ENDS_AT_TOUCH ? place_of(thread) : NULL;
    if (place && guess_count < MOST_GUESSES) {
        guesses[guess_count++] = (struct guess){place, program_ns};
    }
    return has_credit(thread->group, now_ns) && (!place || place->leaning >= !gets_benefit_of_doubt(thread, last));
}

/* Opening the pages again will take as long as closing them did. */
RARE void pay_for_pages(struct thread *thread, enum run_end last, u64 began_ns, u64 now_ns) {
    u64 cost_ns = MIN(now_ns - began_ns, (u64)LARGEST_COST_NS);
    if (last == RUN_ENDS_AT_TOUCH || last == RUN_ENDS_AT_STEP) {
        cost_ns += trap_cost_ns;
    } else {
        cost_ns *= 2;
        average_in(&closing_cost_ns, cost_ns);
    }
    thread->group->parallel.credit_ns -= (s64)cost_ns;
    charge_delay(thread->group, cost_ns, now_ns);
}
