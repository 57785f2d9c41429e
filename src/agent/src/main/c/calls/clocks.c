/* The program's clock reads, which are stored as differences. */
#include "calls/calls.h"
#include "log/log.h"
#include <linux/time.h>

enum { HIGHEST_FIXED_CLOCK = 11 };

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
    set_call_result(&thread->registers, 0);
    return true;
}

static OUT_OF_LINE void finish_as_call(struct thread *thread, struct call *call, enum vdso_function function) {
    const u64 *arguments = call->arguments;
    redirect_outputs(thread, call);
    /* A pointer that could not be redirected is a bad one, which the kernel refuses and the vDSO would follow. */
    finish_call(thread, call,
                thread->has_bad_pointer ? pass_to_kernel(call)
                                        : call_vdso(thread, function, arguments[0], arguments[1], arguments[2]));
}

void read_clock(struct thread *thread, struct call *call) {
    u64 *arguments = call->arguments;
    enum vdso_function function;
    call->reads_clock = true;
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
    finish_as_call(thread, call, function);
}
