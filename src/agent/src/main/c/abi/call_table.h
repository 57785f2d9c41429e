/* The system call table, as dev.forensics.trace.syscall.AgentTable encodes it. */
#pragma once

#include "abi/types.h"

enum { DIRECT_ROWS = 512, MAX_ROWS = 1024, MAX_OUTPUTS = 5 };

enum handling {
    HANDLING_FALLBACK,
    HANDLING_PLAIN,
    HANDLING_MAY_BLOCK,
    HANDLING_BLOCKS,
    HANDLING_REFUSED,
    HANDLING_SPECIAL
};

enum row_flag {
    ROW_HAS_DESCRIPTOR = 1,
    ROW_CHANGES_FILE = 2,
    ROW_CLOSES_DESCRIPTOR = 4,
    ROW_CLOSES_MANY = 8,
    ROW_RETURNS_SOCKET = 16,
    ROW_HAS_MASK = 32,
    ROW_HAS_INDIRECT_MASK = 64,
    ROW_TAKES_LONG = 128,
};

enum shape {
    SHAPE_NONE,
    SHAPE_FIXED,
    SHAPE_RESULT,
    SHAPE_ARRAY,
    SHAPE_LENGTH_POINTER,
    SHAPE_IOVEC,
    SHAPE_MSGHDR,
    SHAPE_MMSGHDR,
    SHAPE_BITS,
    SHAPE_PAGE_VECTOR,
    SHAPE_IFCONF,
    SHAPE_SHORTENED_IOVEC,
    SHAPE_SENT,
    SHAPE_SENT_IOVEC,
    SHAPE_SENT_MSGHDR,
    SHAPE_SENT_MMSGHDR,
};

enum { OUTPUT_ALSO_ON_FAILURE = 1, OUTPUT_IF_WRITABLE = 2 };

struct output {
    u8 shape, argument, count_argument, flags;
    u16 size, extra;
};

struct call_row {
    u8 handling, argument_count;
    u16 flags;
    u8 selector_argument, mask_argument, descriptor_argument, error;
    u16 first_variant, variant_count;
    u32 selector_mask, selector_value;
    u8 string_arguments, input_arguments; /* a bit for each; the argument after an input is its length */
    u16 reserved;
    struct output outputs[MAX_OUTPUTS];
};
_Static_assert(sizeof(struct call_row) == 64, "the encoder writes rows of 64 bytes");
