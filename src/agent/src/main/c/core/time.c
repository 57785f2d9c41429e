/* Reading clocks, with the vDSO's own code where that is possible. */
#include "core/core.h"
#include <linux/prctl.h>
#include <linux/time.h>

static bool can_use_vdso(const struct thread *thread, enum vdso_function function, u64 clock) {
    bool is_coarse = function == VDSO_TIME || (function == VDSO_CLOCK_GETTIME &&
                                               (clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE));
    return local.vdso[function] && (is_coarse || !is_cycle_counter_trapped(thread));
}

/* Each is spelt out, since the program itself might never have made it. */
static RARE long call_kernel_instead(enum vdso_function function, u64 a, u64 b, u64 c) {
    switch (function) {
    case VDSO_CLOCK_GETTIME:
        return kernel(clock_gettime, a, b);
    case VDSO_GETTIMEOFDAY:
        return kernel(gettimeofday, a, b);
    case VDSO_TIME:
        return kernel(time, a);
    case VDSO_GETCPU:
        return kernel(getcpu, a, b, c);
    default:
        return kernel(clock_getres, a, b);
    }
}

long call_vdso(struct thread *thread, enum vdso_function function, u64 a, u64 b, u64 c) {
    if (!can_use_vdso(thread, function, a)) {
        return call_kernel_instead(function, a, b, c);
    }
    /* The vDSO may fall back on a real call, and a signal that finds us in it must know that we are in the agent. */
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    long result = ((long (*)(u64, u64, u64))local.vdso[function])(a, b, c);
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    return function == VDSO_TIME ? result : (int)result;
}

static u64 read_ns(struct thread *thread, u64 clock) {
    struct __kernel_timespec now = {0};
    if (needs_verdict(thread, __NR_clock_gettime) && !always_allows(thread, __NR_clock_gettime)) {
        /* On some hosts the vDSO makes the call, and from an address of its own. */
        call_kernel_instead(VDSO_CLOCK_GETTIME, clock, (u64)&now, 0);
    } else {
        call_vdso(thread, VDSO_CLOCK_GETTIME, clock, (u64)&now, 0);
    }
    return (u64)(now.tv_sec * SECOND_NS + now.tv_nsec);
}

u64 monotonic_ns(struct thread *thread) {
    return read_ns(thread, CLOCK_MONOTONIC);
}

u64 realtime_ns(struct thread *thread) {
    return read_ns(thread, CLOCK_REALTIME);
}

/* For rare paths that have no thread at hand. */
u64 kernel_monotonic_ns(void) {
    struct __kernel_timespec now = {0};
    kernel(clock_gettime, CLOCK_MONOTONIC, &now);
    return (u64)(now.tv_sec * SECOND_NS + now.tv_nsec);
}

/* A number that changes often enough to time events by, and is cheaper than the clock. */
u64 time_stamp(struct thread *thread) {
    enum { TENTH_OF_A_MILLISECOND_SHIFT = 18 };
    if (is_cycle_counter_trapped(thread)) {
        return read_ns(thread, CLOCK_MONOTONIC_COARSE);
    }
    return read_cycle_counter() >> TENTH_OF_A_MILLISECOND_SHIFT;
}
