/* The verdict of a thread's whole stack of filters. */
#include "filters/filters.h"

/* As in the kernel, the sternest action wins, and among equals the latest filter. */
OUT_OF_LINE u32 verdict_on(const struct thread *thread, enum caller caller, long number, const u64 arguments[6]) {
    if (!needs_verdict(thread, number)) {
        return SECCOMP_RET_ALLOW;
    }
    struct hearing hearing = {
        .call = {(int)number, known_filters.architecture, caller == BY_AGENT ? OWN_CODE_START : 0}};
    for (unsigned i = 0; i < COUNT_OF(hearing.call.args); i++) {
        hearing.call.args[i] = arguments[i];
    }
    u32 latest = LOAD(thread->filter), sternest = SECCOMP_RET_ALLOW;
    for (u32 next = latest; next; next = filter_numbered(next)->previous) {
        const struct filter *filter = filter_numbered(next);
        u32 verdict = run_filter(known_filters.steps + filter->first_step, filter->length, &hearing);
        sternest = (int)action_in(verdict) < (int)action_in(sternest) ? verdict : sternest;
    }
    /* What the program may always call, so may the agent. */
    bool holds_always = !hearing.read_arguments && (caller == BY_PROGRAM || !hearing.read_address);
    if (holds_always && action_in(sternest) == SECCOMP_RET_ALLOW && (u64)number < REMEMBERED_CALLS) {
        __atomic_or_fetch(&filter_numbered(latest)->always_allowed[number / 64], 1UL << number % 64, __ATOMIC_RELAXED);
    }
    return sternest;
}

OUT_OF_LINE bool always_allows(const struct thread *thread, long number) {
    verdict_on(thread, BY_PROGRAM, number, (const u64[6]){0});
    return !needs_verdict(thread, number);
}

OUT_OF_LINE bool agent_may_call(const struct thread *thread, long number, const u64 arguments[6]) {
    return lets_call_through(verdict_on(thread, BY_AGENT, number, arguments));
}
