/*
 * Instructions that read the outside world. The recorder replaces those in mapped files with `int imm8`, where the
 * immediate says what stood there (see dev.forensics.x86.code.OutsideInstruction). In generated code the CPU traps
 * RDTSC, and CPUID where it can, and the agent looks for the others (memory/inspection.h). Either way the agent
 * executes the instruction, and its result is an event.
 */
#include "x86/decoding.h"
#include <asm/prctl.h>

enum { CARRY_FLAG = 1, ZERO_FLAG = 0x40, ARITHMETIC_FLAGS = 0x8d5, XSAVE_LEAF = 0xd, TABLE_REGISTER_BYTES = 10 };

static void read_time_stamp(struct thread *thread, bool with_processor) {
    struct registers *registers = &thread->registers;
    if (thread->traps_unscanned_code) {
        trap_tsc(false);
    }
    if (with_processor) {
        __asm__ volatile("rdtscp" : "=a"(registers->rax), "=d"(registers->rdx), "=c"(registers->rcx));
    } else {
        __asm__ volatile("rdtsc" : "=a"(registers->rax), "=d"(registers->rdx));
    }
    if (thread->traps_unscanned_code) {
        trap_tsc(true);
    }
}

static void identify_cpu(struct thread *thread) {
    struct registers *registers = &thread->registers;
    u32 leaf = (u32)registers->rax, subleaf = (u32)registers->rcx;
    u64 *results[] = {&registers->rax, &registers->rbx, &registers->rcx, &registers->rdx};
    bool faults = thread->traps_unscanned_code && settings.has_cpuid_faulting;
    if (faults) {
        kernel(arch_prctl, ARCH_SET_CPUID, 1);
    }
    __asm__ volatile("cpuid" : "+a"(registers->rax), "=b"(registers->rbx), "+c"(registers->rcx), "=d"(registers->rdx));
    if (faults) {
        kernel(arch_prctl, ARCH_SET_CPUID, 0);
    }
    for (const struct cpuid_mask *mask = settings.cpuid_masks; mask < settings.cpuid_masks + MAX_CPUID_MASKS; mask++) {
        for (unsigned i = 0; mask->leaf == leaf && (mask->subleaf == subleaf || mask->subleaf == -1U) && i < 4; i++) {
            *results[i] &= ~(u64)mask->hidden[i];
        }
    }
    if (leaf == XSAVE_LEAF && subleaf == 0) {
        registers->rax &= ~settings.hidden_components;
    }
}

static void read_control_register(struct thread *thread) {
    struct registers *registers = &thread->registers;
    u64 components = shown_components();
    /* Register 1 tells which components are in use, and may always claim that all are. */
    registers->rax = (u32)components;
    registers->rdx = components >> 32;
}

static void set_result(u64 *target, const struct instruction *instruction, u64 value) {
    *target = instruction->rex & REX_W ? value
              : instruction->is_16_bit ? (*target & ~0xffffUL) | (u16)value
                                       : (u32)value;
}

static enum emulation read_random(struct registers *registers, struct instruction *instruction) {
    u64 value;
    long is_valid = (instruction->kind == RDRAND ? guarded_rdrand : guarded_rdseed)(&value);
    if (is_valid == GUARD_FAULTED) {
        return EMULATED_ILLEGAL;
    }
    set_result(register_operand(registers, instruction), instruction, value);
    registers->flags = (registers->flags & ~(u64)ARITHMETIC_FLAGS) | (is_valid ? CARRY_FLAG : 0);
    return EMULATED;
}

/* Linux keeps the number of the core in the limit of a segment. */
static void read_segment_limit(struct registers *registers, struct instruction *instruction) {
    u64 *target =
        &registers->general[(instruction->bytes[instruction->length] >> 3 & 7) | (instruction->rex & REX_R ? 8 : 0)];
    u32 selector = (u16)*register_operand(registers, instruction), limit = 0;
    bool is_valid;
    __asm__ volatile("lsl %2, %0" : "+r"(limit), "=@ccz"(is_valid) : "r"(selector));
    if (is_valid) {
        set_result(target, instruction, limit);
    }
    registers->flags = (registers->flags & ~(u64)ZERO_FLAG) | (is_valid ? ZERO_FLAG : 0);
}

/* Without UMIP, each core has a table of its own. */
static u64 store_table_register(u64 address, enum kind kind) {
    u8 value[TABLE_REGISTER_BYTES];
    return (kind == SGDT ? guarded_sgdt : guarded_sidt)(value) == 0 && write_program(address, value, sizeof value)
               ? sizeof value
               : 0;
}

/* Whether these are allowed depends on the machine and on the kernel's settings. */
static enum emulation read_counter(struct thread *thread, enum kind kind) {
    struct registers *registers = &thread->registers;
    u32 result[3];
    if ((kind == RDPMC ? guarded_rdpmc : guarded_rdpru)((u32)registers->rcx, result) != 0) {
        return thread->agent_fault == SIGILL ? EMULATED_ILLEGAL : EMULATED_FAULT;
    }
    registers->rax = result[0];
    registers->rdx = result[1];
    if (kind == RDPRU) {
        registers->flags = (registers->flags & ~(u64)ARITHMETIC_FLAGS) | (result[2] & CARRY_FLAG);
    }
    return EMULATED;
}

/* Nothing can intercept a call to the vsyscall page, so the program gets the vDSO's function in its place. */
static void load_vsyscall_address(struct registers *registers, struct instruction *instruction) {
    enum { ENTRY_BYTES = 1024 };
    u64 *target = register_operand(registers, instruction);
    int32_t address;
    memcpy(&address, instruction->bytes + instruction->length, sizeof address);
    instruction->length += sizeof address;
    *target = local.vsyscall_stand_ins[(u32)address % PAGE_BYTES / ENTRY_BYTES % VSYSCALL_COUNT] ?: (u64)(s64)address;
}

void describe_changes(struct instruction_event *event, u8 kind, u8 length, const struct registers *before,
                      const struct registers *after) {
    event->words[0] = kind | (u64)length << 8;
    event->words[1] = before->rip;
    event->words[2] = after->flags ^ before->flags;
    event->words[3] = 0;
    event->word_count = 4;
    for (unsigned i = 0; i < COUNT_OF(after->general); i++) {
        if (after->general[i] != before->general[i]) {
            event->words[3] |= 1UL << i;
            event->words[event->word_count++] = after->general[i];
        }
    }
}

static enum emulation execute(struct thread *thread, struct instruction *instruction, struct instruction_event *event) {
    struct registers *registers = &thread->registers;
    switch (instruction->kind) {
    case RDTSC:
    case RDTSCP:
        if (thread->program_traps_tsc) {
            return EMULATED_FAULT;
        }
        read_time_stamp(thread, instruction->kind == RDTSCP);
        return EMULATED;
    case CPUID:
        identify_cpu(thread);
        return EMULATED;
    case XGETBV:
        read_control_register(thread);
        return EMULATED;
    case RDRAND:
    case RDSEED:
        return read_random(registers, instruction);
    case RDPID:
        return guarded_rdpid(register_operand(registers, instruction)) == 0 ? EMULATED : EMULATED_ILLEGAL;
    case RDPMC:
    case RDPRU:
        return read_counter(thread, instruction->kind);
    case LSL:
        read_segment_limit(registers, instruction);
        return EMULATED;
    case RDGSBASE:
        set_result(register_operand(registers, instruction), instruction, thread->program_gs);
        return EMULATED;
    case VSYSCALL:
        load_vsyscall_address(registers, instruction);
        return EMULATED;
    case SGDT:
    case SIDT:
        event->written_address = memory_operand(registers, instruction);
        event->written_bytes = store_table_register(event->written_address, instruction->kind);
        return event->written_bytes ? EMULATED : NOT_EMULATED;
    default:
        event->written_address = memory_operand(registers, instruction);
        event->written_bytes = write_xsave_area(thread, event->written_address, instruction->kind == XSAVEC);
        return event->written_bytes ? EMULATED : NOT_EMULATED;
    }
}

static enum emulation emulate(struct thread *thread, struct instruction *instruction, struct instruction_event *event) {
    const struct registers before = thread->registers;
    event->written_address = event->written_bytes = 0;
    enum emulation emulation = execute(thread, instruction, event);
    if (emulation == EMULATED) {
        describe_changes(event, instruction->kind, instruction->length, &before, &thread->registers);
        thread->registers.rip += instruction->length;
    }
    return emulation;
}

enum emulation emulate_instruction(struct thread *thread, const siginfo_t *fault, struct instruction_event *event) {
    struct instruction instruction;
    u64 pc = thread->registers.rip;
    if (settings.only_observes || fault->si_signo != SIGSEGV || fault->si_code != SI_KERNEL) {
        return NOT_EMULATED;
    }
    if (decode_trap(&instruction, pc) || (decode_unchanged(&instruction, pc) && instruction.kind <= CPUID)) {
        return emulate(thread, &instruction, event);
    }
    return NOT_EMULATED;
}

bool emulate_unchanged_instruction(struct thread *thread, struct instruction_event *event) {
    struct instruction instruction;
    return decode_unchanged(&instruction, thread->registers.rip) && emulate(thread, &instruction, event) == EMULATED;
}
