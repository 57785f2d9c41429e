/* The program's clock reads, which are stored as differences. */
#include "calls/calls.h"
#include "log/log.h"
#include <linux/time.h>

enum { HIGHEST_FIXED_CLOCK = 11 };

/* The last value of a clock event is kept in the arena, where other processes see it. */
static bool is_public_clock(u32 clock) {
    return clock <= HIGHEST_FIXED_CLOCK && clock != CLOCK_PROCESS_CPUTIME_ID && clock != CLOCK_THREAD_CPUTIME_ID;
}

static bool finish_as_clock_event(struct thread *thread, u32 number, unsigned slot, u64 address) {
    bool is_time_of_day = slot == CLOCK_SLOT_TIME_OF_DAY;
    s64 now[2];
    long result = is_time_of_day ? call_vdso(thread, VDSO_GETTIMEOFDAY, (u64)now, 0, 0)
                                 : call_vdso(thread, VDSO_CLOCK_GETTIME, slot, (u64)now, 0);
    if (result != 0 || now[0] < 0 || guarded_store_pair((void *)address, now[0], now[1]) != 0) {
        return false;
    }
    if (log_begin(thread)) {
        u64 value = (u64)(now[0] * (is_time_of_day ? SECOND_NS / MICROSECOND_NS : SECOND_NS) + now[1]);
        u8 spill[MOST_FIELD_BYTES];
        struct fields fields = begin_fields(thread, spill);
        put_byte(&fields, (u8)(EVENT_CLOCK + slot));
        put_byte(&fields, (u8)call_check(&thread->registers, number, 2));
        put_signed(&fields, (s64)(value - thread->group->clocks[slot]));
        end_fields(thread, fields);
        thread->group->clocks[slot] = value;
        log_commit_numbered(thread);
    }
    set_call_result(&thread->registers, 0);
    return true;
}

bool read_common_clock(struct thread *thread) {
    u32 number = call_number(&thread->registers);
    u64 first = call_argument(&thread->registers, 0), second = call_argument(&thread->registers, 1);
    if (number == __NR_gettimeofday) {
        return !second && finish_as_clock_event(thread, number, CLOCK_SLOT_TIME_OF_DAY, first);
    }
    return number == __NR_clock_gettime && is_public_clock((u32)first) &&
           finish_as_clock_event(thread, number, (u32)first, second);
}

static enum vdso_function function_of(long number) {
    switch (number) {
    case __NR_clock_gettime:
        return VDSO_CLOCK_GETTIME;
    case __NR_gettimeofday:
        return VDSO_GETTIMEOFDAY;
    case __NR_time:
        return VDSO_TIME;
    case __NR_getcpu:
        return VDSO_GETCPU;
    default:
        return VDSO_CLOCK_GETRES;
    }
}

void read_clock(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    call->reads_clock = true;
    if (read_common_clock(thread)) {
        return;
    }
    redirect_outputs(thread, call);
    /* A pointer that could not be redirected is a bad one, which the kernel refuses and the vDSO would follow. */
    finish_call(thread, call,
                thread->has_bad_pointer ? pass_to_kernel(call)
                                        : call_vdso(thread, function_of(call->number), a[0], a[1], a[2]));
}
