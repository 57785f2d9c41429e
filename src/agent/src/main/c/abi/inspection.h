/* The code whose protection the agent changes, so as to see it before it runs (see memory/inspection.c). */
#pragma once

#include "abi/types.h"

enum { MAX_INSPECTED_RANGES = 32, MAX_OFFERED_RANGES = 32 };

struct code_range {
    u64 start, end;
    u32 protection;           /* that the program gave it */
    u32 is_suspect;           /* the recorder has found something in it, which may also be RDTSC */
    u64 open_start, open_end; /* all pages outside these are closed */
};

struct inspection {
    u32 count, offer_count;
    struct code_range ranges[MAX_INSPECTED_RANGES];
    struct code_range offers[MAX_OFFERED_RANGES]; /* from the recorder, while no thread runs */
    u32 is_forbidden;                             /* a sandbox might not let a page be opened again */
    /* The recorder has no use for the rest. */
    u32 lock;
    u32 releases;
    u32 hides_write_access;
    u32 maps_descriptor; /* plus one */
    u32 debt;
    u64 repaid_ns;
};

/* A thread's single step through a page that may hold an instruction which reads the outside world. */
struct inspected_step {
    u64 pc;         /* zero: there is none */
    u64 start, end; /* the pages that are open for it */
    u32 seen_releases, reserve;
    u8 manner;
    bool goes_on;
};
