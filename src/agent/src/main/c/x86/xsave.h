/* The XSAVE image in a thread's block, which is always in the standard layout. */
#pragma once

#include "core/agent.h"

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

void report_components(struct thread *thread, struct call *call);
void reset_vectors(struct thread *thread);
void clear_unused_components(u8 *xsave);
u64 write_xsave_area(struct thread *thread, u64 address, bool is_compact);
