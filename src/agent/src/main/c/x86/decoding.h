/* The instructions that read the outside world, as dev.forensics.x86.code.OutsideInstruction has them. */
#pragma once

#include "x86/internal.h"

enum kind {
    RDTSC,
    RDTSCP,
    CPUID,
    XGETBV,
    RDRAND,
    RDSEED,
    RDPID,
    XSAVE,
    XSAVEOPT,
    XSAVEC,
    RDPMC,
    RDPRU,
    RDGSBASE,
    SGDT,
    SIDT,
    LSL,
    VSYSCALL = 17,
    NO_KIND
};
enum { REX_W = 8, REX_R = 4, REX_X = 2, REX_B = 1, REGISTER_OPERAND = 0xc0 };

/* `length` is that of the part which has been decoded, and ends before the operands at first. */
struct instruction {
    u8 bytes[24];
    u8 kind, rex, length;
    bool is_16_bit;
};

static inline bool is_prefix(u8 byte) {
    return (byte & 0xf0) == 0x40 || (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 ||
           (byte & 0xfe) == 0xf2;
}

bool decode_trap(struct instruction *instruction, u64 pc);
bool decode_unchanged(struct instruction *instruction, u64 pc);
u64 *register_operand(struct registers *registers, struct instruction *instruction);
u64 memory_operand(const struct registers *registers, struct instruction *instruction);
