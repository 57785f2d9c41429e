/*
 * A process's events: a file that only that process and the recorder have mapped. It outlives SIGKILL.
 *
 *   | header | block 0: slice, events, slice, events, ... | block 1: slice, events, ... | ...
 *
 * A slice is a run of events that no other process of the group interrupts, and that lies in one block. Its number
 * comes from the group's counter, and the recorder joins the members' slices in that order.
 *
 * While the group is observed, threads take blocks for themselves instead (see observed.h).
 */
#pragma once

#include "abi/output.h"

/* Enough for the stream, and for 4,096 observed threads that have two each. */
enum { BLOCK_BYTES = 32 * 1024, MAX_BLOCKS = 2048 + 2 * 4096 };
/* So many blocks are mapped at first, and so many stay resident between uses. The lowest are used first. */
enum { HOT_BLOCKS = 16, RESIDENT_BLOCKS = 64 };

/* Its process runs alone, and will add to it although later slices have begun. */
#define SLICE_IS_OPEN 0x40000000U

struct slice {
    u32 number;
    u32 bytes; /* of the events that follow, as far as they are published, and SLICE_IS_OPEN */
    u32 next;  /* where this process's next slice is in the file, or 0 */
};

struct event_buffer {
    struct slice first; /* has no events */
    u32 budgeted_blocks;
    u64 used_blocks[MAX_BLOCKS / 64];
    u64 observed_blocks[MAX_BLOCKS / 64];
    u64 generation __attribute__((aligned(64))); /* never zero, and new whenever the recorder has emptied the buffer */
    u32 wants_output;
    struct output_ring output;
    u8 blocks[] __attribute__((aligned(PAGE_BYTES)));
};
