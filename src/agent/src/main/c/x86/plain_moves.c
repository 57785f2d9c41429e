/*
 * Executes in the signal handler the instructions that only move a word, each of which would cost a trap. HotSpot runs
 * CPUID 270 times at its start, and a dozen of these around each. Whatever might fault is left to the processor.
 */
#include "x86/decoding.h"

enum { PUSH = 0x50, POP = 0x58, STORE_WORD = 0x89, LOAD_WORD = 0x8b, LOAD_ADDRESS = 0x8d, RETURN = 0xc3 };
enum { STACK_POINTER = 4, MOST_IN_A_ROW = 32 };

/* For each register in the order of the encoding, its place in a signal's context. */
static const u8 PLACES[] = {13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7};
_Static_assert(offsetof(struct sigcontext, r8) == 0 && offsetof(struct sigcontext, rsp) == 15 * sizeof(u64), "PLACES");

/* In one access, as another process may be looking. */
static bool load(u64 address, u64 *value, bool is_wide) {
    return address % (is_wide ? 8 : 4) == 0 && guarded_load(address, value, is_wide) == 0;
}

static bool store(u64 address, u64 value, bool is_wide) {
    return address % (is_wide ? 8 : 4) == 0 && guarded_store(address, value, is_wide) == 0;
}

static bool move(struct registers *registers, struct instruction *instruction, u8 opcode, u64 end) {
    u8 modrm = instruction->bytes[instruction->length];
    u64 *named = &registers->general[(modrm >> 3 & 7) | (instruction->rex & REX_R ? 8 : 0)];
    u64 *other = modrm >= REGISTER_OPERAND ? register_operand(registers, instruction) : NULL;
    u64 address = other ? 0 : memory_operand(registers, instruction);
    bool is_wide = instruction->rex & REX_W;
    u64 mask = is_wide ? ~0UL : ~0U;
    if (registers->rip + instruction->length > end || (other && opcode == LOAD_ADDRESS)) {
        return false;
    }
    if (other && opcode == STORE_WORD) {
        *other = *named & mask;
    } else if (other || opcode == LOAD_ADDRESS) {
        *named = (other ? *other : address) & mask;
    } else {
        return opcode == STORE_WORD ? store(address, *named, is_wide) : load(address, named, is_wide);
    }
    return true;
}

static bool use_stack(struct registers *registers, const struct instruction *instruction, u8 opcode) {
    u64 *stack = &registers->general[STACK_POINTER];
    u64 *named = &registers->general[(opcode & 7) | (instruction->rex & REX_B ? 8 : 0)];
    if (opcode < POP ? !store(*stack - 8, *named, true) : named == stack || !load(*stack, named, true)) {
        return false;
    }
    *stack += opcode < POP ? -8UL : 8;
    return true;
}

static bool return_to_caller(struct registers *registers) {
    u64 caller;
    if (!load(registers->general[STACK_POINTER], &caller, true) || caller >= USER_ADDRESS_LIMIT) {
        return false;
    }
    registers->general[STACK_POINTER] += 8;
    registers->rip = caller;
    return true;
}

/* False if it has changed nothing. */
static bool execute(struct registers *registers, u64 end) {
    struct instruction instruction = {0};
    if (!read_program(instruction.bytes, registers->rip, MIN(end - registers->rip, (u64)LONGEST_INSTRUCTION_BYTES))) {
        return false;
    }
    instruction.rex = (instruction.bytes[0] & 0xf0) == 0x40 ? instruction.bytes[instruction.length++] : 0;
    u8 opcode = instruction.bytes[instruction.length++];
    if (opcode == RETURN) {
        return return_to_caller(registers);
    }
    bool is_move = opcode == STORE_WORD || opcode == LOAD_WORD || opcode == LOAD_ADDRESS;
    if (is_move ? !move(registers, &instruction, opcode, end)
                : (opcode & 0xf0) != PUSH || !use_stack(registers, &instruction, opcode)) {
        return false;
    }
    registers->rip += instruction.length;
    return true;
}

void execute_plain_moves(struct ucontext *context, u64 start, u64 end) {
    u64 *saved = (u64 *)&context->machine;
    struct registers registers = {.rip = context_pc(context)};
    if (context->machine.eflags & TRAP_FLAG) {
        return;
    }
    for (unsigned i = 0; i < COUNT_OF(PLACES); i++) {
        registers.general[i] = saved[PLACES[i]];
    }
    for (int left = MOST_IN_A_ROW; left && registers.rip >= start && registers.rip < end && execute(&registers, end);) {
        left--;
    }
    for (unsigned i = 0; i < COUNT_OF(PLACES); i++) {
        saved[PLACES[i]] = registers.general[i];
    }
    set_context_pc(context, registers.rip);
}
