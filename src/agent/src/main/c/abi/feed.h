/*
 * How the replayer hands a run of events to the replay agents, and learns how far they got. The replayer and all
 * processes of one sandbox share this memory, and only one of them uses it at a time.
 */
#pragma once

#include "abi/events.h"

#define FEED_EVENT_BYTES 0x400000
#define FEED_OUTPUT_BYTES 0x100000
#define FEED_VECTOR_BYTES 3840

/* The process closes the first. It keeps the incident's mapped files, open for reading, and the pool of shared memory.
 */
enum { FEED_DESCRIPTOR, FILES_DESCRIPTOR, POOL_DESCRIPTOR };

/* A slot's number fits a byte. */
enum { FEED_SLOTS = 255, FEED_NO_SLOT = FEED_SLOTS };

/*
 * The replayer prepares its copy of the events:
 *
 *   a switch        has the next thread's slot in its second byte, and its own length in the third
 *   new registers   have the slot that holds them in the byte after their length
 *   a call          has this tag if what it sends is to be kept
 */
enum { FEED_CALL_WITH_OUTPUT = 5 };

enum feed_stop {
    FEED_DONE = 1,
    FEED_OTHER_CALL,
    FEED_OTHER_OUTPUT,
    FEED_OTHER_SIGNAL, /* the replayer is to judge the difference */
};

enum feed_turn { FEED_TURN_AWAITED, FEED_TURN_SLEPT_FOR, FEED_TURN_GIVEN };

/* A thread that takes part in the run. */
struct feed_slot {
    struct registers registers;
    u64 is_at_call;
    u64 process;
    _Alignas(64) u8 vectors[FEED_VECTOR_BYTES];
};

struct feed_process {
    u32 turn;
    u32 loaded; /* the slot whose vector registers are in the CPU, and not in the slot */
};

struct feed {
    u64 is_on; /* outside a run, the agent hands every call back */
    u64 stop;
    u64 position; /* of the next event to take effect */
    u64 end;
    u64 slot;            /* whose turn it is */
    u64 address, length; /* of the output that differed */
    u64 output_bytes;
    u64 vector_components;
    u64 clocks[CLOCK_SLOTS];
    struct feed_process processes[FEED_SLOTS];
    struct feed_slot slots[FEED_SLOTS];
    u8 events[FEED_EVENT_BYTES];
    u8 output[FEED_OUTPUT_BYTES];
};
