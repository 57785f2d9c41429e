/*
 * Seeing code before it runs, for the instructions in it that no processor traps, such as RDRAND. That is generated
 * code, and the pages of files in which the recorder has found bytes that it cannot prove to be such an instruction.
 *
 * Nothing can tell such code from data, so it is never changed. Instead a page is *closed*, which takes away the right
 * to execute it, until the program jumps there. If its bytes cannot be such an instruction it is *opened*: it may be
 * executed, and a write closes it again. Otherwise the thread is stepped through it, and the agent emulates what it
 * meets. None of this is an event, and the recorder hides it from checkpoints.
 *
 * A compiler that runs all the time could not bear that, so each fault and step adds to a debt, which time pays off. A
 * range that meets the debt at its limit is *released* to the program. So is all code once the thread runs free.
 */
#pragma once

#include "calls/calls.h"
#include <linux/prctl.h>

#ifndef PR_SET_MDWE
#define PR_SET_MDWE 65
#define PR_GET_MDWE 66
#endif

#define inspected (agent_data.inspection)

/* After a call that has given private, anonymous memory this protection. The second is for memory of any kind. */
void inspect_new_code(struct thread *thread, u64 start, u64 bytes, u32 protection);
void inspect_if_anonymous(struct thread *thread, u64 start, u64 bytes, u32 protection);

void take_offered_code(struct thread *thread);

void forbid_inspection(void); /* before the program takes on a sandbox that might keep a page closed */
void release_code(u64 start, u64 bytes);
void prepare_code_for_call(struct thread *thread, const struct call *call);
void release_code_for_one_call(void);

/* own_maps.c: a program that reads its list of mappings finds its own protection there. */
bool opens_own_maps(const struct call *call);
void note_own_maps(long descriptor);
void prepare_own_maps_for(const struct call *call);

static inline void release_all_code(void) {
    release_code(0, ~0UL);
}

enum code_access {
    ACCESS_IS_FORBIDDEN, /* by the program itself */
    ACCESS_IS_ALLOWED,   /* now */
    ACCESS_TAKES_STEP,   /* the pages of `thread->inspected_step` are open until close_stepped_pages */
};
enum code_access allow_code_access(struct thread *thread, u64 address, u32 access, u64 pc);
bool may_step_on(struct thread *thread, u64 pc);
void close_stepped_pages(struct thread *thread);
void reward_find(void);
