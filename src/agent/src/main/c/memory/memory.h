/*
 * The program's address space: the calls that change it or its limits, and the agent's share of the recorder's work on
 * it, which is write tracking and rewritten code.
 */
#pragma once

#include "calls/calls.h"

/* changes.c */
void change_memory(struct thread *thread, struct call *call);
long change_key_rights(struct thread *thread, const struct call *call);

/* known_files.c. For the holder, after a successful mmap of a file. */
void report_file_mapping(struct thread *thread, const struct call *call);

/* sharing.c */
void note_remapped_range(u64 start, u64 bytes);
void note_shared_mapping(const struct thread *thread, int descriptor); /* -1 if it is anonymous */
void note_shared_segment(const struct thread *thread, u32 id);

/* merging.c */
void begin_mapping_call(struct thread *thread);
void end_mapping_call(const struct thread *thread);
void untrack(struct thread *thread, u64 start, u64 bytes);
void untrack_around(struct thread *thread, u64 start, u64 bytes);
void untrack_at_ends(struct thread *thread, u64 start, u64 bytes);
void stop_write_tracking(struct thread *thread);
void close_seams(struct thread *thread);
long map_with_merging(struct thread *thread, const struct call *call);
long remap_with_merging(struct thread *thread, const struct call *call);

/* limits.c */
void access_limit(struct thread *thread, struct call *call);

/* locked_memory.c */
void lock_all(struct thread *thread, struct call *call);

/* remote_writes.c */
bool write_remote_memory(struct thread *thread, struct call *call);

/* rewriting.c */
void note_trapped_call(struct thread *thread);

/* patched_pages.c */
void update_patched_pages(const struct call *call);
bool can_restore_code(void);
void restore_code(void);
