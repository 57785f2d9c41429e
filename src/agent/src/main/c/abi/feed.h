/* How the replayer hands a run of events to the replay agent, and learns how far it got. */
#pragma once

#include "abi/events.h"

#define FEED_START THREADS_START
#define FEED_BYTES 0x400000
#define SHARED_POOL_BYTES 0x8000000000

enum feed_stop {
    FEED_AT_CALL = 1, /* the program made a call, and there was no event to answer it */
    FEED_DONE,
    FEED_OTHER_CALL,
    FEED_OTHER_OUTPUT,
};

struct feed {
    struct registers registers;
    u64 stop;
    u64 position; /* in the buffer at FEED_START */
    u64 end;
    u64 runs_on;         /* after the last event, up to the next call */
    u64 address, length; /* of the output that differed */
    u64 clocks[CLOCK_SLOTS];
};
