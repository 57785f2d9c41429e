/* Single steps of which the program sees nothing, even if it pushes or pops its flags. */
#include "x86/decoding.h"

enum { PUSH_FLAGS = 0x9c, POP_FLAGS = 0x9d, MOVE_TO_SEGMENT = 0x8e, INTERRUPT_RETURN = 0xcf };
enum { BREAKPOINT = 0xcc, INTERRUPT = 0xcd, DEBUG_INTERRUPT = 0xf1, ESCAPE = 0x0f, SYSCALL = 0x05, SYSENTER = 0x34 };

static enum hidden_step manner_at(u64 pc) {
    u8 byte = 0, next = 0;
    for (u64 end = pc + LONGEST_INSTRUCTION_BYTES; pc < end && read_program(&byte, pc++, 1) && is_prefix(byte);) {
    }
    switch (byte) {
    case PUSH_FLAGS:
        return HIDDEN_STEP_PUSHES_FLAGS;
    case POP_FLAGS:
        return HIDDEN_STEP_POPS_FLAGS;
    case MOVE_TO_SEGMENT: /* which puts the trap off by an instruction, if it is SS */
    case INTERRUPT_RETURN:
        return HIDDEN_STEP_IMPOSSIBLE;
    case BREAKPOINT:
    case INTERRUPT:
    case DEBUG_INTERRUPT:
        return HIDDEN_STEP_TRAPS_ITSELF;
    case ESCAPE:
        read_program(&next, pc, 1);
        return next == SYSCALL    ? HIDDEN_STEP_TRAPS_ITSELF
               : next == SYSENTER ? HIDDEN_STEP_IMPOSSIBLE
                                  : HIDDEN_STEP_PLAIN;
    default:
        return HIDDEN_STEP_PLAIN;
    }
}

enum hidden_step begin_hidden_step(struct ucontext *context) {
    enum hidden_step manner =
        context->machine.eflags & TRAP_FLAG ? HIDDEN_STEP_IMPOSSIBLE : manner_at(context_pc(context));
    if (manner != HIDDEN_STEP_IMPOSSIBLE && manner != HIDDEN_STEP_TRAPS_ITSELF) {
        context->machine.eflags |= TRAP_FLAG;
    }
    return manner;
}

void end_hidden_step(struct ucontext *context, enum hidden_step manner, bool is_done) {
    u16 pushed;
    if (!(is_done && manner == HIDDEN_STEP_POPS_FLAGS)) {
        end_single_step(context);
    }
    if (is_done && manner == HIDDEN_STEP_PUSHES_FLAGS && read_program(&pushed, context->machine.rsp, sizeof pushed)) {
        pushed &= (u16)~TRAP_FLAG;
        write_program(context->machine.rsp, &pushed, sizeof pushed);
    }
}
