/*
 * A copy of what a process writes to its standard output and error, for a recorder that searches it. It is a ring in
 * the event buffer, so it outlives the process. Writers never wait: they overwrite what the recorder has yet to read.
 *
 * Positions count bytes and only grow. A piece lies at its position modulo the ring's size, and is never split: the
 * last one runs on into the spare bytes.
 */
#pragma once

#include "abi/types.h"

enum { OUTPUT_RING_BYTES = 512 * 1024, OUTPUT_TEXT_BYTES = 4096, OUTPUT_ALIGNMENT = 32 };

struct output_piece {
    u64 end; /* the position after its text. It is written last. */
    u64 time_ns;
    u32 tid;
    u32 stream;
    u8 text[];
};

struct output_ring {
    u64 claimed;
    u8 pieces[OUTPUT_RING_BYTES + OUTPUT_TEXT_BYTES] __attribute__((aligned(64)));
};
