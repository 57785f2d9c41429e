/*
 * Instructions that read the outside world. The recorder replaces those in mapped files with `int imm8`, where the
 * immediate says what stood there (see dev.forensics.x86.code.InstructionScanner). In generated code the CPU traps
 * RDTSC, and CPUID where it can. Either way the agent executes the instruction, and its result is an event.
 */
#include "x86/internal.h"
#include <asm/prctl.h>

enum kind { RDTSC, RDTSCP, CPUID, XGETBV, RDRAND, RDSEED, RDPID, XSAVE, XSAVEOPT, XSAVEC, KIND_COUNT };
enum { TRAP_OPCODE = 0xcd, TRAP_BASE = 0xc0, HAS_REX = 0x10, HAS_OPERAND_SIZE = 0x20, KIND_MASK = 0x0f };
enum { REX_W = 8, REX_X = 2, REX_B = 1, CARRY_FLAG = 1, ARITHMETIC_FLAGS = 0x8d5, XSAVE_LEAF = 0xd };

struct instruction {
    u8 bytes[12];
    u8 kind, rex, length;
    bool is_16_bit;
};

static bool decode(struct instruction *instruction, u64 pc) {
    u8 *bytes = instruction->bytes;
    for (unsigned i = 0; i < sizeof instruction->bytes && read_program(&bytes[i], pc + i, 1); i++) {
    }
    if (bytes[0] == TRAP_OPCODE && bytes[1] >= TRAP_BASE && (bytes[1] & KIND_MASK) < KIND_COUNT) {
        instruction->kind = bytes[1] & KIND_MASK;
        instruction->is_16_bit = bytes[1] & HAS_OPERAND_SIZE;
        instruction->length = (u8)(2 + !!(bytes[1] & HAS_REX) + (instruction->is_16_bit || instruction->kind == RDPID));
        instruction->rex = bytes[1] & HAS_REX ? bytes[instruction->length - 1] : 0;
    } else if (bytes[0] == 0x0f && (bytes[1] == 0x31 || bytes[1] == 0xa2 || (bytes[1] == 1 && bytes[2] == 0xf9))) {
        instruction->kind = bytes[1] == 0x31 ? RDTSC : bytes[1] == 0xa2 ? CPUID : RDTSCP;
        instruction->length = 2;
    } else {
        return false;
    }
    instruction->length += instruction->kind == RDTSCP || instruction->kind == XGETBV;
    return true;
}

static u64 *register_operand(struct registers *registers, struct instruction *instruction) {
    return &registers->general[(instruction->bytes[instruction->length++] & 7) | (instruction->rex & REX_B ? 8 : 0)];
}

static u64 memory_operand(const struct registers *registers, struct instruction *instruction) {
    const u8 *bytes = instruction->bytes;
    u8 modrm = bytes[instruction->length++], mode = modrm >> 6, base = modrm & 7;
    bool has_index_byte = base == 4;
    u64 address = 0;
    if (has_index_byte) {
        u8 sib = bytes[instruction->length++], index = (sib >> 3 & 7) | (instruction->rex & REX_X ? 8 : 0);
        address = index == 4 ? 0 : registers->general[index] << (sib >> 6);
        base = sib & 7;
    }
    bool has_no_base = mode == 0 && base == 5;
    if (mode == 1) {
        address += (u64)(s64)(int8_t)bytes[instruction->length++];
    } else if (mode == 2 || has_no_base) {
        int32_t displacement;
        memcpy(&displacement, bytes + instruction->length, sizeof displacement);
        address += (u64)(s64)displacement;
        instruction->length += sizeof displacement;
    }
    if (has_no_base) {
        return has_index_byte ? address : address + registers->rip + instruction->length;
    }
    return address + registers->general[base | (instruction->rex & REX_B ? 8 : 0)];
}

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

static void read_random(struct registers *registers, struct instruction *instruction) {
    u64 *target = register_operand(registers, instruction), value;
    bool is_valid;
    if (instruction->kind == RDRAND) {
        __asm__ volatile("rdrand %0" : "=r"(value), "=@ccc"(is_valid));
    } else {
        __asm__ volatile("rdseed %0" : "=r"(value), "=@ccc"(is_valid));
    }
    *target = instruction->rex & REX_W ? value
              : instruction->is_16_bit ? (*target & ~0xffffUL) | (u16)value
                                       : (u32)value;
    registers->flags = (registers->flags & ~(u64)ARITHMETIC_FLAGS) | (is_valid ? CARRY_FLAG : 0);
}

static void describe_changes(struct instruction_event *event, const struct instruction *instruction,
                             const struct registers *before, const struct registers *after) {
    event->words[0] = instruction->kind | (u64)instruction->length << 8;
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

enum emulation emulate_instruction(struct thread *thread, const siginfo_t *fault, struct instruction_event *event) {
    struct registers *registers = &thread->registers, before = *registers;
    struct instruction instruction = {0};
    if (settings.only_observes || fault->si_signo != SIGSEGV || fault->si_code != SI_KERNEL ||
        !decode(&instruction, registers->rip)) {
        return NOT_EMULATED;
    }
    event->written_address = event->written_bytes = 0;
    switch (instruction.kind) {
    case RDTSC:
    case RDTSCP:
        if (thread->program_traps_tsc) {
            return EMULATED_FAULT;
        }
        read_time_stamp(thread, instruction.kind == RDTSCP);
        break;
    case CPUID:
        identify_cpu(thread);
        break;
    case XGETBV:
        read_control_register(thread);
        break;
    case RDRAND:
    case RDSEED:
        read_random(registers, &instruction);
        break;
    case RDPID:
        __asm__ volatile("rdpid %0" : "=r"(*register_operand(registers, &instruction)));
        break;
    default:
        event->written_address = memory_operand(registers, &instruction);
        event->written_bytes = write_xsave_area(thread, event->written_address, instruction.kind == XSAVEC);
        if (!event->written_bytes) {
            return NOT_EMULATED;
        }
    }
    describe_changes(event, &instruction, &before, registers);
    registers->rip += instruction.length;
    return EMULATED;
}
