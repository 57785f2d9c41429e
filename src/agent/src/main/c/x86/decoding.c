/* Recognising the instructions that read the outside world, as traps and in their own form, and finding their operands.
 */
#include "x86/decoding.h"

enum { TRAP_OPCODE = 0xcd, VSYSCALL_TRAP = 0xbe, TRAP_BASE = 0xc0 };
enum { HAS_REX = 0x10, HAS_OPERAND_SIZE = 0x20, KIND_MASK = 0x0f };
enum { ESCAPE = 0x0f, OPERAND_SIZE_PREFIX = 0x66, REPEAT_PREFIX = 0xf3, LOCK_PREFIX = 0xf0 };
enum { TELLING_BYTES = 4, MOST_PREFIXES = 12 };

/* Zeros stand for what cannot be read. So they do for a closed shared page beside the code, which is never code. */
static void read_bytes(u8 *bytes, u64 address, unsigned count) {
    this_thread()->is_peeking = true;
    if (!read_program(bytes, address, count)) {
        memset(bytes, 0, count);
        for (unsigned i = 0; i < count; i++) {
            read_program(&bytes[i], address + i, 1);
        }
    }
    this_thread()->is_peeking = false;
}

static bool has_third_opcode_byte(enum kind kind) {
    return kind == RDTSCP || kind == XGETBV || kind == RDPRU;
}

static bool has_repeat_prefix(enum kind kind) {
    return kind == RDPID || kind == RDGSBASE;
}

/* `code` begins at the escape byte. It is the opcode's kind under the prefix F3, if it has one and `repeats`. */
static enum kind kind_of(const u8 code[TELLING_BYTES], bool repeats) {
    u8 modrm = code[2], extension = modrm >> 3 & 7;
    bool is_register = modrm >= REGISTER_OPERAND;
    switch (code[0] == ESCAPE ? code[1] : 0) {
    case 0x01:
        /* Most such bytes are the number 0x10f. */
        if (!is_register && extension <= 1 && (modrm || code[3])) {
            return extension ? SIDT : SGDT;
        }
        return modrm == 0xf9 ? RDTSCP : modrm == 0xd0 ? XGETBV : modrm == 0xfd ? RDPRU : NO_KIND;
    case 0x03:
        return is_register ? LSL : NO_KIND;
    case 0x31:
        return RDTSC;
    case 0x33:
        return RDPMC;
    case 0xa2:
        return CPUID;
    case 0xae:
        if (is_register) {
            return repeats && extension == 1 ? RDGSBASE : NO_KIND;
        }
        return extension == 4 ? XSAVE : extension == 6 ? XSAVEOPT : NO_KIND;
    case 0xc7:
        if (is_register) {
            return extension == 6 ? RDRAND : extension != 7 ? NO_KIND : repeats ? RDPID : RDSEED;
        }
        return extension == 4 ? XSAVEC : NO_KIND;
    default:
        return NO_KIND;
    }
}

bool decode_trap(struct instruction *instruction, u64 pc) {
    const u8 *bytes = instruction->bytes;
    read_bytes(instruction->bytes, pc, sizeof instruction->bytes);
    if (bytes[0] != TRAP_OPCODE || bytes[1] < VSYSCALL_TRAP) {
        return false;
    }
    if (bytes[1] < TRAP_BASE) {
        instruction->kind = VSYSCALL;
        instruction->rex = bytes[1] & REX_B;
        instruction->length = 2;
        return true;
    }
    instruction->kind = bytes[1] & KIND_MASK;
    instruction->is_16_bit = bytes[1] & HAS_OPERAND_SIZE && instruction->kind != RDGSBASE;
    instruction->length =
        (u8)(2 + !!(bytes[1] & HAS_REX) + (instruction->is_16_bit || has_repeat_prefix(instruction->kind)));
    instruction->rex = bytes[1] & HAS_REX ? bytes[instruction->length - 1] : 0;
    instruction->length += has_third_opcode_byte(instruction->kind);
    return true;
}

/* 64-bit code ignores the segments but for FS and GS. */
static bool is_idle_segment(u8 prefix) {
    return (prefix & 0xe7) == 0x26;
}

static bool ignores_prefixes(enum kind kind) {
    return kind == RDTSC || kind == RDTSCP || kind == CPUID || kind == RDPMC;
}

/* Also with prefixes that change nothing, which no trap can describe. */
bool decode_unchanged(struct instruction *instruction, u64 pc) {
    const u8 *bytes = instruction->bytes;
    read_bytes(instruction->bytes, pc, sizeof instruction->bytes);
    bool repeats = false, has_other_prefix = false;
    u8 escape = instruction->rex = 0;
    instruction->is_16_bit = false;
    for (; escape < MOST_PREFIXES && is_prefix(bytes[escape]) && bytes[escape] != LOCK_PREFIX; escape++) {
        u8 prefix = bytes[escape];
        instruction->rex = (prefix & 0xf0) == 0x40 ? prefix : 0;
        if (prefix == REPEAT_PREFIX) {
            repeats = true;
        } else if (prefix == OPERAND_SIZE_PREFIX) {
            instruction->is_16_bit = true;
        } else {
            has_other_prefix |= !instruction->rex && !is_idle_segment(prefix);
        }
    }
    enum kind kind = instruction->kind = kind_of(bytes + escape, repeats);
    instruction->length = (u8)(escape + 2 + has_third_opcode_byte(kind));
    return ignores_prefixes(kind) || (kind != NO_KIND && !has_other_prefix && repeats == has_repeat_prefix(kind) &&
                                      (!instruction->is_16_bit || kind == RDRAND || kind == RDSEED || kind == LSL));
}

bool is_outside_instruction(u64 pc) {
    struct instruction instruction;
    return decode_unchanged(&instruction, pc);
}

static bool is_untrapped(enum kind kind) {
    return kind != NO_KIND && kind != RDTSC && kind != RDTSCP && (kind != CPUID || !settings.has_cpuid_faulting);
}

/* An instruction that crosses a border makes both pages suspect, since either may be written last. */
bool may_read_outside_world(u64 page) {
    enum { MARGIN = TELLING_BYTES - 1 };
    u8 bytes[MARGIN + PAGE_BYTES + MARGIN];
    read_bytes(bytes, page - MARGIN, MARGIN);
    read_bytes(bytes + MARGIN + PAGE_BYTES, page + PAGE_BYTES, MARGIN);
    if (!read_program(bytes + MARGIN, page, PAGE_BYTES)) {
        return false;
    }
    for (const u8 *code = bytes; code < bytes + MARGIN + PAGE_BYTES; code++) {
        if (UNLIKELY(*code == ESCAPE) && is_untrapped(kind_of(code, true))) {
            return true;
        }
    }
    return false;
}

u64 *register_operand(struct registers *registers, struct instruction *instruction) {
    return &registers->general[(instruction->bytes[instruction->length++] & 7) | (instruction->rex & REX_B ? 8 : 0)];
}

u64 memory_operand(const struct registers *registers, struct instruction *instruction) {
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
