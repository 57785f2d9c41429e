/*
 * What a thread's seccomp filters will say to a call, known before it is made.
 *
 * The kernel always has the program's filters, and enforces them. Before one that the program installs, the agent puts
 * a prefix that allows its own code a few harmless calls (SECURITY.md has the argument). The copy here protects
 * nothing, and a program that spoils it only gets itself punished. It serves three ends:
 *
 * - A call of the program gets its verdict even where the agent would have answered it, or the prefix allowed it.
 * - A call that kills is a crash, and gets its event and its checkpoint first.
 * - The agent makes no call that would be punished: kernel() fails with EPERM instead (x86/judged_calls.S).
 */
#pragma once

#include "state/state.h"
#include <linux/seccomp.h>

#define known_filters (agent_data.filters)

/* The filters look at no address but in the prefix, so two will do. */
enum caller { BY_PROGRAM, BY_AGENT };

static inline u32 action_in(u32 verdict) {
    return verdict & SECCOMP_RET_ACTION_FULL;
}

static inline bool lets_call_through(u32 verdict) {
    return action_in(verdict) == SECCOMP_RET_ALLOW || action_in(verdict) == SECCOMP_RET_LOG;
}

static inline struct filter *filter_numbered(u32 number) {
    return &known_filters.list[(number - 1) % MAX_FILTERS];
}

/* False for nearly every call of a busy process. */
static ALWAYS_INLINE bool needs_verdict(const struct thread *thread, long number) {
    return UNLIKELY(thread->filter) &&
           ((u64)number >= REMEMBERED_CALLS ||
            !(filter_numbered(thread->filter)->always_allowed[number / 64] >> number % 64 & 1));
}

/* interpreter.c. It is safe with steps that the kernel has yet to check. */
struct hearing {
    struct seccomp_data call;
    bool read_address, read_arguments;
};
u32 run_filter(const struct filter_step *steps, u32 length, struct hearing *hearing);
bool judges_by_address(const struct filter_step *steps, u32 length);

/* verdicts.c */
u32 verdict_on(const struct thread *thread, enum caller caller, long number, const u64 arguments[6]);
bool always_allows(const struct thread *thread, long number); /* from any address, with any arguments */
bool agent_may_call(const struct thread *thread, long number, const u64 arguments[6]);
#define agent_may(thread, name, ...)                                                                                   \
    (!(thread)->filter || agent_may_call(thread, __NR_##name, (const u64[6]){__VA_ARGS__}))

/* store.c. A filter is written into room that is claimed first, and then added or dropped. Null and zero: it is full.
 */
struct filter_step *claim_steps(u32 length);
void drop_steps(const struct filter_step *steps, u32 length);
u32 add_filter(u32 previous, const struct filter_step *steps, u32 length, bool stands_for_strict_mode);
