/* The replay agent. It plays runs of events (feed.c) for all threads of its process, which take turns (turns.c). */
#pragma once

#include "abi/feed.h"

#define feed (*(struct feed *)FEED_START)

/* Waits until the turn is this process's, and makes that thread the standing one. */
void join_run(u32 process);
/* The same for the next turn of this process, which may come at once. */
void pass_turn(u8 slot, bool is_at_call);
NORETURN void end_run(enum feed_stop stop, bool is_at_call);
