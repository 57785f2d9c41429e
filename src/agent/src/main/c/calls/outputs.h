/* What a call writes into the program's memory, and what it sends out of it. */
#pragma once

#include "core/agent.h"

struct iovec {
    u64 base, length;
};

struct msghdr {
    u64 name;
    u32 name_length;
    u64 vectors, vector_count, control, control_length;
    u32 flags;
};

struct mmsghdr {
    struct msghdr header;
    u32 length;
};

enum { MAX_VECTORS = 1024 };

/* scratch.c */
void reset_scratch(struct thread *thread);
void *allocate_scratch(struct thread *thread, u64 bytes, u64 alignment);
void *allocate_scratch_before_hole(struct thread *thread, u64 bytes);
void drop_large_scratch(struct thread *thread);

/* redirect.c */
void redirect_outputs(struct thread *thread, struct call *call);
void redirect_fixed(struct thread *thread, u64 *pointer, u64 bytes);
void add_piece_in_place(struct thread *thread, u64 address, u64 bytes);

/* effects.c */
void copy_outputs_back(struct thread *thread, struct call *call);
void log_call(struct thread *thread, const struct call *call);
