/* Unfair scheduling, for `forensics record --chaos` (see resume/chaos.c). */
#pragma once

#include "abi/types.h"

/* The recorder derives these from a run's seed. Odds are one in so many, and zero means never. */
struct chaos_settings {
    u64 seed;
    u64 longest_hold_ns;
    u32 is_on;
    u32 event_odds;   /* of a hold after an event */
    u32 program_odds; /* of one before an instruction of the executable, or before an atomic one anywhere */
    u32 library_odds; /* of one before any other instruction */
    u32 burst_steps;  /* how far a thread is stepped after an event */
};

struct chaos_thread {
    u64 random;
    u32 steps_left;
    u32 calm;    /* a factor on its odds */
    bool is_due; /* it has been chosen for a hold, and is being preempted for that */
    bool is_held, was_just_held;
};

/* What chaos has cost the whole service. */
struct chaos_account {
    u64 began_ns, held_ns, stepped_ns;
};
