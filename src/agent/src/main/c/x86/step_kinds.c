/* What a thread that is stepped has to know of its next instruction. */
#include "x86/internal.h"

enum { LONGEST_INSTRUCTION = 15, LOCK_PREFIX = 0xf0, REX_MASK = 0xf0, REX = 0x40, REGISTER_OPERAND = 0xc0 };

enum step_kind next_step_kind(u64 pc) {
    u8 byte, next;
    for (u64 at = pc; at < pc + LONGEST_INSTRUCTION && read_program(&byte, at, 1); at++) {
        switch ((byte & REX_MASK) == REX ? REX : byte) {
        case REX:
        case 0x26: /* segments */
        case 0x2e:
        case 0x36:
        case 0x3e:
        case 0x64:
        case 0x65:
        case 0x66: /* sizes */
        case 0x67:
        case 0xf2: /* repeats */
        case 0xf3:
            continue;
        case LOCK_PREFIX:
            return STEP_ATOMIC;
        case 0x86: /* xchg */
        case 0x87:
            return read_program(&next, at + 1, 1) && next < REGISTER_OPERAND ? STEP_ATOMIC : STEP_PLAIN;
        case 0x8e: /* mov to ss, which puts the trap off by an instruction */
        case 0x9c: /* pushf, popf and iret */
        case 0x9d:
        case 0xcf:
        case 0xcc: /* int3, int and int1 */
        case 0xcd:
        case 0xf1:
            return STEP_IMPOSSIBLE;
        case 0x0f: /* syscall and sysenter */
            return read_program(&next, at + 1, 1) && next != 0x05 && next != 0x34 ? STEP_PLAIN : STEP_IMPOSSIBLE;
        default:
            return STEP_PLAIN;
        }
    }
    return STEP_IMPOSSIBLE;
}
