/* Keeping the program's vector registers and thread pointer, which the agent's own code leaves alone. */
#include "x86/internal.h"

/* Completes the copy of the program's state, so that the recorder can read it. */
void save_context(struct thread *thread) {
    if (thread->vectors != VECTORS_IN_CPU) {
        return;
    }
    u32 low = (u32)settings.xsave_mask, high = (u32)(settings.xsave_mask >> 32);
    if (settings.has_xsaveopt) {
        __asm__ volatile("xsaveopt64 %0" : "+m"(thread->xsave) : "a"(low), "d"(high));
    } else {
        __asm__ volatile("xsave64 %0" : "+m"(thread->xsave) : "a"(low), "d"(high));
    }
    save_thread_pointer(thread);
    thread->vectors = VECTORS_COPIED;
}

/* After a call that has changed them in the CPU. */
void forget_saved_vectors(struct thread *thread) {
    if (thread->vectors == VECTORS_COPIED) {
        thread->vectors = VECTORS_IN_CPU;
    }
}

/* From here on the block alone counts, and any register in it may be changed. */
void take_vectors(struct thread *thread) {
    save_context(thread);
    thread->vectors = VECTORS_IN_BLOCK;
}

/* The last step before resume_registers, since the agent may have no GS after it. */
void load_vectors(struct thread *thread) {
    __asm__ volatile("xrstor64 %0" ::"m"(thread->xsave), "a"((u32)settings.xsave_mask),
                     "d"((u32)(settings.xsave_mask >> 32)));
    if (UNLIKELY(thread->program_gs)) {
        set_gs(thread->program_gs);
    }
}

/* What a new task has from the processor state of the thread that makes it. */
void inherit_context(struct thread *child, struct thread *parent) {
    save_context(parent);
    child->registers = parent->registers;
    memcpy(child->xsave, parent->xsave, settings.xsave_bytes);
    child->traps_unscanned_code = parent->traps_unscanned_code;
    child->program_gs = parent->program_gs;
    child->program_traps_tsc = parent->program_traps_tsc;
}
