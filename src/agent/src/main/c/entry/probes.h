/* Running beside the kernel's uprobes: see probes.c. */
#pragma once

#include "signals/signals.h"

/* For a dispatched call. False if it is not that of a probe's trampoline. */
bool enter_probe(struct thread *thread, struct sigcontext *machine);
/* For each single step after that. */
void step_through_probe(struct thread *thread, struct ucontext *context);
/* At a moment that the stream shows. */
void log_probed_lines(struct thread *thread);
