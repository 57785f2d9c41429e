/*
 * Unfair scheduling, to bring out races. Now and then a thread is *held*: it lets go of the token while the others do
 * all that they can (holds.c).
 *
 * A hold can follow any event. But most races have a window of a few instructions with no call in it, which no tick
 * would hit. So after an event a thread is single-stepped for a while, and may be preempted and held before any
 * instruction. That is an ordinary preemption, so replay knows nothing of chaos.
 *
 * The odds of a place fall with each visit, so that a hot loop does not crowd out code that runs once. A thread under
 * chaos is never settled, which is how the hot path gets by without a test for it.
 */
#include "resume/resume.h"

enum { COUNTED_PLACES = 8192, MOST_VISITS = 255, COUNTED_BLOCKS = 64, CALM_LEVELS = 3 };
/* With no other thread in its group, a hold can only matter to other processes, and most have no race with it. */
enum { LONE_CALM = 4 };

#define STEP_COST_NS (5 * MICROSECOND_NS)
#define STEPPING_ALLOWANCE_NS (400 * MILLISECOND_NS)
#define HOLDING_ALLOWANCE_NS (1500 * MILLISECOND_NS)
/* Once an allowance is used up, it grows by this part of the time that passes. */
enum { SHARE_OF_TIME = 4 };

static u8 visits[COUNTED_PLACES];
static u32 births[COUNTED_BLOCKS];

static u64 scramble(u64 value) {
    for (int round = 0; round < 2; round++) {
        value = (value ^ value >> 31) * 0xd6e8feb86659fd93;
    }
    return value ^ value >> 32;
}

static u64 draw(struct thread *thread, u64 choices) {
    return scramble(++thread->chaos.random) % choices;
}

/* A thread's choices depend on the seed and on its place among the threads, and not on its id. */
RARE void join_chaos(struct thread *thread) {
    u64 birth = ADD(births[thread->index % COUNTED_BLOCKS], 1);
    u64 place = this_process()->serial << 48 ^ (u64)thread->index << 32 ^ birth;
    thread->chaos = (struct chaos_thread){.random = scramble(settings.chaos.seed ^ scramble(place))};
    thread->chaos.calm = 1U << draw(thread, CALM_LEVELS);
    thread->had_company = true;
    SWAP_IF(arena.chaos.began_ns, 0, monotonic_ns(thread));
}

static bool is_chosen(struct thread *thread, u64 pc, u64 odds) {
    if (!odds) {
        return false;
    }
    u8 *count = &visits[scramble(pc ^ (u64)thread->index << 48) % COUNTED_PLACES];
    *count += *count < MOST_VISITS;
    return draw(thread, odds * *count * thread->chaos.calm) == 0;
}

static u64 left_of(struct thread *thread, u64 allowance_ns, u64 spent_ns) {
    allowance_ns += (monotonic_ns(thread) - LOAD(arena.chaos.began_ns)) / SHARE_OF_TIME;
    return allowance_ns - MIN(spent_ns, allowance_ns);
}

static bool is_in_turn(const struct thread *thread) {
    return thread->mode == MODE_HOLDER && LOAD(thread->group->state) == GROUP_EXACT && !thread->is_guest;
}

static bool has_rivals(void) {
    return LOAD(local.live_threads) > 1 || this_process()->shares_memory;
}

static bool wants_hold_at_event(struct thread *thread) {
    return (has_rivals() || LOAD(arena.process_limit) > 1) &&
           is_chosen(thread, pc_of(&thread->registers), settings.chaos.event_odds * (has_rivals() ? 1 : LONE_CALM));
}

RARE bool hold_if_chosen(struct thread *thread) {
    struct chaos_thread *chaos = &thread->chaos;
    bool is_wanted = is_in_turn(thread) && !chaos->was_just_held && (chaos->is_due || wants_hold_at_event(thread));
    u64 left_ns = is_wanted ? left_of(thread, HOLDING_ALLOWANCE_NS, LOAD(arena.chaos.held_ns)) : 0;
    chaos->is_due = false;
    chaos->was_just_held = left_ns > 0;
    if (chaos->was_just_held) {
        /* Among threads that are held together, the one with the shortest rest goes on first. */
        u64 rest_ns = has_rivals() ? MILLISECOND_NS + draw(thread, 2 * MILLISECOND_NS)
                                   : (u64)(64 * MILLISECOND_NS) >> draw(thread, 8);
        u64 limit_ns = settings.chaos.longest_hold_ns >> draw(thread, 3);
        ADD(arena.chaos.held_ns, hold_thread(thread, rest_ns, MIN(limit_ns, left_ns)));
    }
    return chaos->was_just_held;
}

RARE void begin_chaotic_steps(struct thread *thread) {
    if (!is_in_turn(thread) || !has_rivals() || is_single_stepped(&thread->registers) ||
        next_step_kind(pc_of(&thread->registers)) == STEP_IMPOSSIBLE) {
        return;
    }
    u64 affordable = left_of(thread, STEPPING_ALLOWANCE_NS, LOAD(arena.chaos.stepped_ns)) / STEP_COST_NS;
    /* Scraps would never reach far past a call. */
    if (affordable >= settings.chaos.burst_steps / 2) {
        thread->chaos.steps_left = settings.chaos.burst_steps;
        thread->is_stepping = true;
        take_vectors(thread);
        begin_single_step(&thread->registers);
    }
}

RARE enum step_verdict judge_chaotic_step(struct thread *thread, u64 pc) {
    enum step_kind kind = next_step_kind(pc);
    ADD(arena.chaos.stepped_ns, STEP_COST_NS);
    if (kind == STEP_IMPOSSIBLE || !--thread->chaos.steps_left || !is_in_turn(thread) || thread->interrupted ||
        LOAD(thread->group->attention) & ATTENTION_RECORDER || pc - local.native_vdso < local.native_vdso_bytes) {
        return STOP_STEPPING;
    }
    /* The kernel puts an executable below the agent, and its libraries above. */
    bool is_likely_place = kind == STEP_ATOMIC || pc < AGENT_START;
    thread->chaos.is_due =
        is_chosen(thread, pc, is_likely_place ? settings.chaos.program_odds : settings.chaos.library_odds) &&
        left_of(thread, HOLDING_ALLOWANCE_NS, LOAD(arena.chaos.held_ns)) > 0;
    return thread->chaos.is_due ? PREEMPT_HERE : STEP_ON;
}
