/* A program's own seccomp filters: installing them, and giving its calls their verdicts (see filters/filters.h). */
#pragma once

#include "entry/entry.h"
#include "filters/filters.h"
#include "x86/judged_calls.h"

/* new_filters.c, for the calls seccomp and prctl */
void enter_seccomp_mode(struct thread *thread, struct call *call);

/* filtered_calls.c. False if the call is to be made as in a thread with no filter. */
bool make_filtered_call(struct thread *thread, struct call *call);

static inline bool is_subject_to_filter(const struct thread *thread, const struct call *call) {
    return call->row->handling == HANDLING_SPECIAL || needs_verdict(thread, call->number);
}

/* stand_ins.c */
bool may_make_stand_ins(const struct thread *thread, const struct call *call);
