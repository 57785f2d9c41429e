/* Calls that a seccomp filter judges as it would the program's own, whatever its prefix allows the agent. */
#pragma once

#include "x86/x86.h"

/* judged_calls.S */
long judged_call(long number, const u64 arguments[6]);
long interruptible_judged_call(long number, const u64 arguments[6]);
extern const char judged_call_end[];

/* punishment.c */
NORETURN void make_fatal_call(struct thread *thread);
void impose_strict_mode_traps(struct thread *thread);
