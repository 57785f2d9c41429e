/*
 * RLIMIT_AS and RLIMIT_DATA count the agent's memory too. So the kernel gets the program's soft limit plus that memory,
 * under a hard limit with an allowance for it, and the program is shown its own values. A limit that is not the one
 * last set here has been set from outside, and is the program's.
 */
#include "core/core.h"
#include <linux/resource.h>

static const u32 resources[PADDED_LIMITS] = {RLIMIT_DATA, RLIMIT_AS};

static u64 padded(u64 limit, u64 bytes) {
    return limit > RLIM64_INFINITY - bytes ? RLIM64_INFINITY : limit + bytes;
}

static bool is_finite(unsigned which) {
    return local.limits[which].real.soft && local.limits[which].program.soft != RLIM64_INFINITY;
}

static struct padded_limit current_limit(unsigned which) {
    struct padded_limit known = local.limits[which];
    struct limit real = known.real;
    kernel(prlimit64, 0, resources[which], 0, &real);
    return real.soft == known.real.soft && real.hard == known.real.hard ? known : (struct padded_limit){real, real};
}

/* A guest has limits of its own, and only execs. */
static long impose(unsigned which, struct limit program, u64 bytes, u64 hard, bool is_guest) {
    struct limit real = {MIN(padded(program.soft, bytes), hard), hard};
    long result = kernel(prlimit64, 0, resources[which], &real, 0);
    if (result == 0 && !is_guest) {
        local.limits[which] = (struct padded_limit){program, real};
    }
    return result;
}

/* Another thread may be between making room and using it. */
static u64 own_and_claimed_bytes(void) {
    u64 total = visit_own_memory(NULL);
    for (u32 index = 0; index < local.thread_limit; index++) {
        total += LOAD(thread_block(index)->occupied) ? LOAD(thread_block(index)->claimed_room) : 0;
    }
    return total;
}

/* Before the agent maps so much more, and with 0 after it has unmapped. */
RARE void make_room(u64 extra_bytes) {
    STORE(this_thread()->claimed_room, extra_bytes);
    for (unsigned which = 0; which < PADDED_LIMITS; which++) {
        if (is_finite(which) && !this_thread()->is_guest) {
            spin_lock(&local.limits_lock);
            struct padded_limit now = current_limit(which);
            impose(which, now.program, own_and_claimed_bytes(), now.real.hard, false);
            STORE(local.limits_lock, 0);
        }
    }
}

/* For when the agent goes, by leaving or by an exec that nobody follows. */
RARE void restore_limits(u64 remaining_bytes) {
    for (unsigned which = 0; which < PADDED_LIMITS; which++) {
        if (is_finite(which)) {
            spin_lock(&local.limits_lock);
            struct padded_limit now = current_limit(which);
            u64 hard = MIN(padded(now.program.hard, remaining_bytes), now.real.hard);
            impose(which, now.program, remaining_bytes, hard, this_thread()->is_guest);
            STORE(local.limits_lock, 0);
        }
    }
}

/* Whether the hard limit is in the way, so that what the agent keeps is taken from the program. */
bool is_short_of_room(void) {
    const struct limit *real = &local.limits[PADDED_LIMITS - 1].real;
    return real->soft == real->hard && real->hard && real->hard != RLIM64_INFINITY;
}

static long change_limit(struct thread *thread, unsigned which, struct padded_limit now, struct limit wanted) {
    if (wanted.soft > wanted.hard) {
        return -EINVAL;
    }
    /* Raising the program's hard limit raises the real one too, so the kernel asks for the same privilege. */
    u64 hard = padded(wanted.hard, thread->is_guest ? 0 : LIMIT_ALLOWANCE);
    return impose(which, wanted, thread->is_guest ? 0 : own_and_claimed_bytes(),
                  wanted.hard > now.program.hard ? hard : MIN(hard, now.real.hard), thread->is_guest);
}

/* In the program's terms. `wanted` may be null. */
long exchange_limit(struct thread *thread, unsigned which, const struct limit *wanted, struct limit *previous) {
    spin_lock(&local.limits_lock);
    struct padded_limit before = current_limit(which);
    long result = wanted ? change_limit(thread, which, before, *wanted) : 0;
    STORE(local.limits_lock, 0);
    *previous = before.program;
    return result;
}
