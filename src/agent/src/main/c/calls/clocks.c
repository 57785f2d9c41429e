/* Clock reads. They use the vDSO's own code, and are stored as differences. */
#include "log/log.h"
#include "calls/outputs.h"
#include <linux/prctl.h>
#include <linux/time.h>

enum { HIGHEST_FIXED_CLOCK = 11 };

static bool can_use_vdso(const struct thread *thread, enum vdso_function function, u64 clock) {
    bool is_coarse = function == VDSO_TIME || (function == VDSO_CLOCK_GETTIME &&
                                               (clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE));
    return local.vdso[function] && (is_coarse || !(thread->traps_unscanned_code || thread->program_traps_tsc));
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

static long call_vdso(struct thread *thread, enum vdso_function function, u64 a, u64 b, u64 c) {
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
    call_vdso(thread, VDSO_CLOCK_GETTIME, clock, (u64)&now, 0);
    return (u64)(now.tv_sec * SECOND_NS + now.tv_nsec);
}

u64 monotonic_ns(struct thread *thread) {
    return read_ns(thread, CLOCK_MONOTONIC);
}

/* A number that changes often enough to time events by, and is cheaper than the clock. */
u64 time_stamp(struct thread *thread) {
    enum { TENTH_OF_A_MILLISECOND_SHIFT = 18 };
    if (thread->traps_unscanned_code || thread->program_traps_tsc) {
        return read_ns(thread, CLOCK_MONOTONIC_COARSE);
    }
    return __builtin_ia32_rdtsc() >> TENTH_OF_A_MILLISECOND_SHIFT;
}

/* The last value of a clock event is kept in the arena, where other processes see it. */
static bool is_public_clock(u32 clock) {
    return clock <= HIGHEST_FIXED_CLOCK && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

static bool finish_as_clock_event(struct thread *thread, const struct call *call, unsigned slot, u64 address) {
    bool is_time_of_day = slot == CLOCK_SLOT_TIME_OF_DAY;
    s64 now[2];
    long result = is_time_of_day ? call_vdso(thread, VDSO_GETTIMEOFDAY, (u64)now, 0, 0)
                                 : call_vdso(thread, VDSO_CLOCK_GETTIME, slot, (u64)now, 0);
    if (result != 0 || now[0] < 0 || !write_program(address, now, sizeof now)) {
        return false;
    }
    if (log_begin(thread)) {
        u64 value = (u64)(now[0] * (is_time_of_day ? SECOND_NS / MICROSECOND_NS : SECOND_NS) + now[1]);
        log_byte(thread, (u8)(EVENT_CLOCK + slot));
        log_byte(thread, (u8)call_check(&thread->registers, (u64)call->number, 2));
        log_signed(thread, (s64)(value - thread->group->clocks[slot]));
        thread->group->clocks[slot] = value;
        log_commit_numbered(thread);
    }
    thread->registers.rax = 0;
    return true;
}

void read_clock(struct thread *thread, struct call *call) {
    u64 *arguments = call->arguments;
    enum vdso_function function;
    switch (call->number) {
    case __NR_clock_gettime:
        if (is_public_clock((u32)arguments[0]) &&
            finish_as_clock_event(thread, call, (u32)arguments[0], arguments[1])) {
            return;
        }
        function = VDSO_CLOCK_GETTIME;
        break;
    case __NR_gettimeofday:
        if (!arguments[1] && finish_as_clock_event(thread, call, CLOCK_SLOT_TIME_OF_DAY, arguments[0])) {
            return;
        }
        function = VDSO_GETTIMEOFDAY;
        break;
    case __NR_time:
        function = VDSO_TIME;
        break;
    case __NR_getcpu:
        function = VDSO_GETCPU;
        break;
    default:
        function = VDSO_CLOCK_GETRES;
    }
    redirect_outputs(thread, call);
    /* A pointer that could not be redirected is a bad one, which the kernel refuses and the vDSO would follow. */
    finish_call(thread, call,
                thread->has_bad_pointer ? pass_to_kernel(call)
                                        : call_vdso(thread, function, arguments[0], arguments[1], arguments[2]));
}
