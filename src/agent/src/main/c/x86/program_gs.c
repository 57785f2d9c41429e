/*
 * A thread that has a use of its own for GS. It gets its base whenever it leaves the agent. The signal handler knows
 * the thread by its stack, and puts the agent's base back. The other entries have no stack yet, and so go through a
 * fault.
 */
#include "x86/internal.h"

enum { UD1_OPCODE = 0xb90f, FAULT_BYTES = 3 };

struct thread *thread_of_signal(const struct ucontext *context) {
    u64 index = ((u64)context - THREADS_START) / THREAD_BLOCK_BYTES;
    return index < MAX_THREADS ? thread_block((u32)index) : this_thread();
}

u64 take_gs_from_program(struct thread *thread) {
    thread->program_gs = (u64)this_thread();
    set_gs((u64)thread);
    return thread->program_gs;
}

/* The agent's text has no other such instruction. */
bool pass_gs_check(struct ucontext *context) {
    u64 pc = context->machine.rip;
    bool has_failed = pc >= TEXT_START && pc < DATA_START && *(const u16 *)pc == UD1_OPCODE;
    context->machine.rip += has_failed ? FAULT_BYTES : 0;
    return has_failed;
}
