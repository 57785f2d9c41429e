/* The jumps by which a rewritten call reaches its trampoline. */
#include "x86/internal.h"

enum { SHORT_JUMP = 0xeb, LONG_JUMP = 0xe9 };

/* Executes the jump at the pc. False if there is none. */
bool follow_jump(struct registers *registers) {
    struct __attribute__((packed)) {
        u8 opcode;
        int distance;
    } jump;
    if (!read_program(&jump, registers->rip, sizeof jump) || (jump.opcode != SHORT_JUMP && jump.opcode != LONG_JUMP)) {
        return false;
    }
    registers->rip +=
        jump.opcode == SHORT_JUMP ? 2 + (u64)(signed char)jump.distance : sizeof jump + (u64)jump.distance;
    return true;
}
