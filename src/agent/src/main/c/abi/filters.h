/* The agent's copy of the process's seccomp filters, and what it puts before a new one (see filters/filters.h). */
#pragma once

#include "abi/types.h"

enum { MAX_FILTERS = 128, MAX_FILTER_STEPS = 8192, MAX_PREFIX_STEPS = 640, MAX_STRICT_STEPS = 32 };
enum { REMEMBERED_CALLS = 512 };

/* The kernel's struct sock_filter. */
struct filter_step {
    u16 code;
    u8 if_true, if_false;
    u32 constant;
};

/* A filter's number is its place in the list plus one, so that zero is none. */
struct filter {
    u32 previous; /* the one that it is stacked on */
    u32 first_step, length;
    u32 stands_for_strict_mode;
    u64 always_allowed[REMEMBERED_CALLS / 64]; /* by the whole stack, as far as that has been found out */
};

struct filters {
    /* From dev.forensics.record.filter.FilterPrefix. The prefix begins with a part for the injection stub. */
    u32 architecture, stub_part_length, prefix_length, strict_length;
    struct filter_step prefix[MAX_PREFIX_STEPS], strict_mode[MAX_STRICT_STEPS];
    u32 count, step_count;
    struct filter list[MAX_FILTERS];
    struct filter_step steps[MAX_FILTER_STEPS];
};

/* What the recorder says of a descriptor, above the lowest byte of its answer. */
enum file_kind { FILE_IS_STDOUT = 0x100, FILE_IS_STDERR = 0x200, FILE_IS_REGULAR = 0x400, FILE_IS_MEMORY = 0x800 };
