/* A slice is a thread's run between two events. It has a key for that time, and may hold the token. */
#include "study.h"
#include <limits.h>
#include <linux/futex.h>
#include <time.h>

#define SHORTEST_TURN (40 * MICROSECOND)
enum { SPINS = 2048, SPINS_PER_YIELD = 128 };

struct bell {
    atomic_uint rings, sleepers;
};

/* Pages belong to a key. So with more threads than keys, one inherits the pages of another that has long been idle. */
static struct slot {
    _Alignas(64) struct thread *_Atomic runner;
    struct thread *tenant;
    uint64_t used_at;
    atomic_uint stoppers;
} slots[KEYS];

static _Alignas(64) struct thread *_Atomic token;
static atomic_uint token_waiters;
static _Alignas(64) struct bell token_bell, slot_bell;

static void ring(struct bell *bell, int sleepers) {
    if (bell->sleepers) {
        bell->rings++;
        kernel(futex, &bell->rings, FUTEX_WAKE_PRIVATE, sleepers);
    }
}

/* Spins, yields and then sleeps, as the agent does. */
static void await(struct bell *bell, bool (*attempt)(void *), void *argument) {
    for (int spin = 1; spin < SPINS; spin++) {
        if (attempt(argument)) {
            return;
        }
        spin % SPINS_PER_YIELD ? __pause() : (void)kernel(sched_yield);
    }
    bell->sleepers++;
    for (unsigned rings = bell->rings; !attempt(argument); rings = bell->rings) {
        kernel(futex, &bell->rings, FUTEX_WAIT_PRIVATE, rings, &(struct timespec){.tv_nsec = 4000000});
    }
    bell->sleepers--;
}

static void ask_to_give_way(struct thread *thread) {
    if (!thread->is_wanted) {
        thread->is_wanted = true;
    }
}

bool holds_token(const struct thread *thread) {
    return token == thread;
}

/* Two threads that both live on the token would pass it at every poll, so there the waiter is patient for a while. */
static bool try_token(void *argument) {
    struct thread *thread = argument, *holder = token;
    if (!holder && atomic_compare_exchange_strong(&token, &holder, thread)) {
        return true;
    }
    if (!thread->lives_on_token || !holder->lives_on_token || __rdtsc() - holder->token_taken > SHORTEST_TURN) {
        ask_to_give_way(holder);
    }
    return false;
}

void take_token(struct thread *thread) {
    token_waiters++;
    await(&token_bell, try_token, thread);
    token_waiters--;
    thread->token_taken = __rdtsc();
    if (token_bell.sleepers && !thread->lives_on_token) {
        thread->is_wanted = true;
    }
}

void free_token(struct thread *thread) {
    if (holds_token(thread)) {
        counters->token_cycles += __rdtsc() - thread->token_taken;
        token = NULL;
        ring(&token_bell, 1);
    }
}

void let_others_go_first(void) {
    for (uint64_t began = __rdtsc(); !token && token_waiters && __rdtsc() - began < MILLISECOND;) {
        kernel(sched_yield);
    }
}

int unused_key(void) {
    int oldest = FIRST_THREAD_KEY;
    for (int key = oldest; key < KEYS; key++) {
        if (slots[oldest].runner || (!slots[key].runner && slots[key].used_at < slots[oldest].used_at)) {
            oldest = key;
        }
    }
    slots[oldest].used_at = __rdtsc();
    slots[oldest].tenant = NULL;
    return oldest;
}

static void leave_slot(struct slot *slot) {
    slot->runner = NULL;
    ring(&slot_bell, INT_MAX);
}

static bool is_stopped(const struct slot *slot) {
    return slot->stoppers || slots[KEY_READ_SHARED].stoppers;
}

static bool try_slot(void *argument) {
    struct thread *thread = argument, *nobody = NULL;
    if (slots[thread->key].tenant && slots[thread->key].tenant != thread) {
        thread->key = unused_key();
    }
    struct slot *slot = &slots[thread->key];
    if (is_stopped(slot) || !atomic_compare_exchange_strong(&slot->runner, &nobody, thread)) {
        return false;
    }
    slot->tenant = thread;
    if (is_stopped(slot)) {
        leave_slot(slot);
        return false;
    }
    return true;
}

void begin_slice(struct thread *thread) {
    if (design == DESIGN_TOKEN) {
        take_token(thread);
    } else if (uses_keys()) {
        await(&slot_bell, try_slot, thread);
        /* A thread that has just needed the token will probably need it again, and this saves the fault. */
        if (thread->token_credit && !token && !token_waiters && try_token(thread)) {
            thread->token_credit--;
            thread->token_taken = __rdtsc();
        }
    }
    thread->slice_began = __rdtsc();
}

void end_slice(struct thread *thread) {
    free_token(thread);
    uint64_t now = __rdtsc();
    counters->slice_cycles += now - thread->slice_began;
    if (uses_keys()) {
        slots[thread->key].used_at = now;
        leave_slot(&slots[thread->key]);
    }
    thread->is_wanted = false;
    thread->ticks_wanted = 0;
    add_poll_if_late(thread);
}

static bool have_users_stopped(void *wanted) {
    bool have_stopped = true;
    for (int key = FIRST_THREAD_KEY; key < KEYS; key++) {
        struct thread *runner = wanted == &slots[key] || wanted == &slots[KEY_READ_SHARED] ? slots[key].runner : NULL;
        if (runner) {
            ask_to_give_way(runner);
            have_stopped = false;
        }
    }
    return have_stopped;
}

/* Returns at once if they are inside calls. */
void stop_users_of(int key) {
    slots[key].stoppers++;
    await(&slot_bell, have_users_stopped, &slots[key]);
}

void resume_users_of(int key) {
    slots[key].stoppers--;
    ring(&slot_bell, INT_MAX);
}

/* PKRU has two bits for each key. The lower denies all access, and the higher denies writes. */
uint32_t rights_of(const struct thread *thread) {
    if (!uses_keys()) {
        return 0;
    }
    uint32_t open = 3U << 2 * KEY_NONE | 1U << 2 * KEY_READ_SHARED | 3U << 2 * thread->key;
    return ~(holds_token(thread) ? open | 3U << 2 * KEY_CONTENDED : open);
}
