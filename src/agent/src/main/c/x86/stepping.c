/* Single steps, and what a page fault says of the access. */
#include "x86/internal.h"
#include <linux/mman.h>

enum { FAULT_WAS_WRITE = 2, FAULT_WAS_FETCH = 16 };

u32 faulting_access(const struct ucontext *context) {
    u64 error = context->machine.err;
    return error & FAULT_WAS_FETCH ? PROT_EXEC : error & FAULT_WAS_WRITE ? PROT_WRITE : PROT_READ;
}

bool is_single_stepped(const struct registers *registers) {
    return registers->flags & TRAP_FLAG;
}

void begin_single_step(struct registers *registers) {
    registers->flags |= TRAP_FLAG;
}

void end_single_step(struct ucontext *context) {
    context->machine.eflags &= ~(u64)TRAP_FLAG;
}
