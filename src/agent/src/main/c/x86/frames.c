/* Signal frames in the kernel's layout: the ones it gives the agent, and the ones the agent gives the program. */
#include "x86/internal.h"

enum {
    FRAME_HAS_XSAVE_AND_SS = 7,
    /* What a program may change through its frame: the arithmetic flags, TF, DF and AC. */
    USER_FLAGS = 0x40dd5,
    RED_ZONE_BYTES = 128,
};

struct frame {
    u64 return_address;
    struct ucontext context;
    siginfo_t info;
};

/* Where each register of struct registers lies in struct sigcontext, in words. */
static const u8 sigcontext_places[] = {13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7};

static void read_machine(struct registers *registers, const struct sigcontext *machine) {
    for (unsigned i = 0; i < COUNT_OF(sigcontext_places); i++) {
        registers->general[i] = ((const u64 *)machine)[sigcontext_places[i]];
    }
    registers->rip = machine->rip;
}

void capture_context(struct thread *thread, const struct ucontext *context) {
    read_machine(&thread->registers, &context->machine);
    thread->registers.flags = context->machine.eflags & ~(u64)RESUME_FLAG;
    save_thread_pointer(thread);
    memcpy(thread->xsave, context->machine.fpstate, settings.xsave_bytes);
    *used_components(thread->xsave) &= settings.xsave_mask;
    thread->fault_error = context->machine.err;
    thread->fault_number = context->machine.trapno;
    thread->fault_address = context->machine.cr2;
    thread->vectors = VECTORS_IN_BLOCK;
    thread->is_at_call = false;
    thread->mask_is_stale = true;
}

static bool fits_alternate_stack(const struct thread *thread, u64 top, u64 frame) {
    const struct alternate_stack *stack = &thread->alternate_stack;
    return top - stack->base - 1 >= stack->size || frame > stack->base;
}

/* Also readies the thread's vector state for a frame, where it will lie at `vectors`. */
static void describe_context(struct thread *thread, struct ucontext *context, u64 vectors) {
    struct sigcontext *machine = &context->machine;
    context->flags = FRAME_HAS_XSAVE_AND_SS;
    context->stack = thread->alternate_stack;
    context->mask = machine->oldmask = thread->restores_mask ? thread->mask_to_restore : thread->mask;
    for (unsigned i = 0; i < COUNT_OF(sigcontext_places); i++) {
        ((u64 *)machine)[sigcontext_places[i]] = thread->registers.general[i];
    }
    machine->rip = thread->registers.rip;
    machine->eflags = thread->registers.flags;
    __asm__("mov %%cs, %0; mov %%ss, %1" : "=r"(machine->cs), "=r"(machine->ss));
    machine->err = thread->fault_error;
    machine->trapno = thread->fault_number;
    machine->cr2 = thread->fault_address;
    machine->fpstate = (struct _fpstate *)vectors;
    clear_unused_components(thread->xsave);
    *(struct _fpx_sw_bytes *)(thread->xsave + SOFTWARE_BYTES_AT) = (struct _fpx_sw_bytes){
        .magic1 = FP_XSTATE_MAGIC1,
        .extended_size = settings.xsave_bytes + FP_XSTATE_MAGIC2_SIZE,
        .xfeatures = settings.xsave_mask,
        .xstate_size = settings.xsave_bytes,
    };
}

/* A stack may have a protection key, and the kernel writes a frame whatever the rights. The program's are in the block.
 */
static void open_all_keys(void) {
    if (settings.xsave_mask & 1 << PROTECTION_KEY_COMPONENT) {
        __asm__ volatile("wrpkru" ::"a"(0), "c"(0), "d"(0) : "memory");
    }
}

/* Returns the frame's address, or zero if it does not fit. */
u64 push_frame(struct thread *thread, u64 stack, const siginfo_t *info, u64 restorer, u64 *end) {
    const u32 magic = FP_XSTATE_MAGIC2;
    u64 vectors = (stack - settings.xsave_bytes - sizeof magic) & ~63UL;
    u64 address = ((vectors - sizeof(struct frame)) & ~15UL) - sizeof(u64);
    struct frame frame = {.return_address = restorer, .info = *info};
    describe_context(thread, &frame.context, vectors);
    *end = vectors + settings.xsave_bytes + sizeof magic;
    open_all_keys();
    /* The lowest byte is tried first, so that a frame that runs off the stack changes nothing. */
    bool is_written = fits_alternate_stack(thread, stack, address) && write_program(address, &frame, 1) &&
                      write_program(address, &frame, sizeof frame) &&
                      write_program(vectors, thread->xsave, settings.xsave_bytes) &&
                      write_program(*end - sizeof magic, &magic, sizeof magic);
    return is_written ? address : 0;
}

u64 first_free_stack(const struct registers *registers) {
    return registers->rsp - RED_ZONE_BYTES;
}

struct ucontext *context_in_frame(u64 frame) {
    return &((struct frame *)frame)->context;
}

void begin_handler(struct thread *thread, u64 frame, u64 handler, int number) {
    struct registers *registers = &thread->registers;
    registers->rdi = (u64)number;
    registers->rdx = frame + offsetof(struct frame, context);
    registers->rsi = frame + offsetof(struct frame, info);
    registers->rax = 0;
    registers->rsp = frame;
    registers->rip = handler;
    registers->flags &= ~(u64)(DIRECTION_FLAG | TRAP_FLAG | RESUME_FLAG);
    reset_vectors(thread);
}

/* XRSTOR faults on stray bits, so the program's version is cleaned. */
static bool load_frame_vectors(struct thread *thread, u64 address) {
    u8 *xsave = thread->xsave;
    u32 valid_mxcsr = *(u32 *)(xsave + MXCSR_MASK_AT) ?: 0xffbf;
    if (!address) {
        reset_vectors(thread);
        return true;
    }
    bool is_readable = read_program(xsave, address, HEADER_AT);
    u64 used = LEGACY_COMPONENTS;
    if (is_readable && ((struct _fpx_sw_bytes *)(xsave + SOFTWARE_BYTES_AT))->magic1 == FP_XSTATE_MAGIC1) {
        is_readable = read_program(xsave + HEADER_AT, address + HEADER_AT, settings.xsave_bytes - HEADER_AT);
        used = *used_components(xsave) & settings.xsave_mask;
    }
    memset(xsave + HEADER_AT, 0, HEADER_BYTES);
    *used_components(xsave) = used;
    *(u32 *)(xsave + MXCSR_AT) &= valid_mxcsr;
    *(u32 *)(xsave + MXCSR_MASK_AT) = valid_mxcsr;
    return is_readable;
}

/* Takes the registers from the frame of a handler that returns. The mask and the stack in `context` are the caller's.
 */
bool pop_frame(struct thread *thread, struct ucontext *context) {
    if (!read_program(context, thread->registers.rsp, sizeof *context) ||
        !load_frame_vectors(thread, (u64)context->machine.fpstate)) {
        return false;
    }
    read_machine(&thread->registers, &context->machine);
    thread->registers.flags = (thread->registers.flags & ~(u64)USER_FLAGS) | (context->machine.eflags & USER_FLAGS);
    return true;
}

/*
 * Runs on the agent's ordinary stack: the kernel refuses to change an alternate stack that is in use. Returning through
 * a frame opens the mask and leaves this stack in one step, so that no handler of the program ever runs on it.
 */
static NORETURN void finish_leaving(struct thread *thread) {
    struct ucontext context = {0};
    describe_context(thread, &context, (u64)thread->xsave);
    *(u32 *)(thread->xsave + settings.xsave_bytes) = FP_XSTATE_MAGIC2;
    forget_this_thread();
    return_through_frame(&context);
}

void unhook_thread(struct thread *thread) {
    run_on_agent_stack(thread, finish_leaving);
}
