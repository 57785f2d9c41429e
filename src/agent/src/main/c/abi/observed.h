/*
 * What a thread logs by itself while its group is observed. docs/events.md describes the records.
 *
 * A thread owns a ring of blocks in its process's buffer. It writes to them alone, and the recorder takes what is
 * published whenever it comes by.
 */
#pragma once

#include "abi/types.h"

/* Both counts are records << 16 | bytes. */
struct observed_block {
    u64 taken; /* by the recorder, below the number of times that the block has been begun */
    u32 published;
    u32 padding;
    u8 records[];
};
/* In place of the count of what is taken, while the owner begins the block again. */
#define BLOCK_IS_CHANGING 0xffffffffU

enum observed_kind { OBSERVED_CALL = 1, OBSERVED_UNFINISHED_CALL, OBSERVED_SIGNAL, OBSERVED_FATAL_SIGNAL };

struct observed_record {
    u16 bytes;
    u8 kind, argument_count;
    u32 tid, sequence;
    u64 time_ns;
} __attribute__((packed));

struct observed_call {
    u32 number, duration_us;
    s64 result;
    u64 arguments[];
} __attribute__((packed));

enum excerpt_use { EXCERPT_WRITTEN, EXCERPT_SENT, EXCERPT_ARGUMENT };

struct excerpt {
    u64 address;
    u32 length;
    u16 stored_bytes, use;
    u8 bytes[];
} __attribute__((packed));

/* For each call. Input explains failures, as does standard error. What is read from a place in a file rarely does. */
enum { LONG_EXCERPT_BYTES = 4096, SHORT_EXCERPT_BYTES = 512, ARGUMENT_BYTES = 256, MOST_EXCERPTS = 16 };
enum { LARGEST_RECORD_BYTES = 7 * 1024 };
_Static_assert(LARGEST_RECORD_BYTES >= sizeof(struct observed_record) + sizeof(struct observed_call) +
                                           6 * (sizeof(u64) + ARGUMENT_BYTES) + MOST_EXCERPTS * sizeof(struct excerpt) +
                                           LONG_EXCERPT_BYTES + SHORT_EXCERPT_BYTES,
               "a call's record must fit");
