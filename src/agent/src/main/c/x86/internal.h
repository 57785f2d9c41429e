/* What the files of this folder share, and no other may know. */
#pragma once

#include "x86/x86.h"

enum { TRAP_FLAG = 0x100, DIRECTION_FLAG = 0x400, RESUME_FLAG = 0x10000 };

/* In the XSAVE image in a thread's block, which is always in the standard layout. */
enum {
    MXCSR_AT = 24,
    MXCSR_MASK_AT = 28,
    SOFTWARE_BYTES_AT = 464,
    HEADER_AT = 512,
    HEADER_BYTES = 64,
    DEFAULT_MXCSR = 0x1f80,
    LEGACY_COMPONENTS = 3,
    PROTECTION_KEY_COMPONENT = 9,
};

static inline u64 *used_components(u8 *xsave) {
    return (u64 *)(xsave + HEADER_AT);
}

/* The components that the program is told of. */
static inline u64 shown_components(void) {
    return settings.enabled_components & ~settings.hidden_components;
}

static inline void save_thread_pointer(struct thread *thread) {
    __asm__ volatile("rdfsbase %0" : "=r"(thread->registers.fs));
}

/* controls.c */
void trap_tsc(bool traps);

/* routines.S. These return GUARD_FAULTED where the machine refuses the instruction. A counter is eax, edx and flags. */
long guarded_rdpmc(u32 counter, u32 result[3]);
long guarded_rdpru(u32 counter, u32 result[3]);
long guarded_rdrand(u64 *result); /* 1 if the number is valid */
long guarded_rdseed(u64 *result);
long guarded_rdpid(u64 *result);
long guarded_sgdt(void *result);
long guarded_sidt(void *result);
/* These return it for a bad address. A word has 64 bits if it is wide, and else 32. */
long guarded_load(u64 address, u64 *value, u32 is_wide);
long guarded_store(u64 address, u64 value, u32 is_wide);

/* transfers.S */
NORETURN void run_on_agent_stack(struct thread *thread, void (*function)(struct thread *));

/* xsave.c */
void reset_vectors(struct thread *thread);
void clear_unused_components(u8 *xsave);
u64 write_xsave_area(struct thread *thread, u64 address, bool is_compact);
