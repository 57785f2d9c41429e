/* What the agent knows of the program's mappings. It has no descriptor through which to read /proc. */
#pragma once

#include "core/agent.h"

#define PAGE_START(address) ((address) & -(u64)PAGE_BYTES)

/* mappings.c */
bool is_page_mapped(u64 address);
u64 bytes_in_one_mapping(u64 start, u64 limit);

/* merging.c */
void untrack(struct thread *thread, u64 start, u64 bytes);
void untrack_around(struct thread *thread, u64 start, u64 bytes);
void untrack_at_ends(struct thread *thread, u64 start, u64 bytes);
void close_seams(struct thread *thread);
long map_with_merging(struct thread *thread, const struct call *call);
long remap_with_merging(struct thread *thread, const struct call *call);

/* writable.c */
u64 writable_bytes(u64 address, u64 bytes);
void note_writable_file(void);
void forget_writable(u64 address, u64 bytes);
