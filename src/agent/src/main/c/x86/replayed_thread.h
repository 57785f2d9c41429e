/* How the replay agent moves a thread into and out of the CPU. */
#pragma once

#include "abi/types.h"

/* The integer registers of the thread that is in the agent. The replayer reads its pc at the start of the data. */
extern struct registers standing;

NORETURN void resume_standing_thread(void);
NORETURN void trap_to_replayer(void);
long futex_of_turn(u32 *word, int operation, u32 value);

enum { PROGRAM_FLAGS = 0x244dd5, FIXED_FLAGS = 0x202, ARITHMETIC_AND_DIRECTION_FLAGS = 0xcd5 };

static inline void store_standing_thread(struct registers *to) {
    __asm__ volatile("rdfsbase %0" : "=r"(standing.fs));
    *to = standing;
}

static inline void load_standing_thread(const struct registers *from) {
    standing = *from;
    standing.flags = (standing.flags & PROGRAM_FLAGS) | FIXED_FLAGS;
    __asm__ volatile("wrfsbase %0" : : "r"(standing.fs));
}

static inline void store_vectors_to(u8 *image, u64 components) {
    __asm__ volatile("xsave64 (%0)" : : "r"(image), "a"(components), "d"(0) : "memory");
}

static inline void load_vectors_from(const u8 *image, u64 components) {
    __asm__ volatile("xrstor64 (%0)" : : "r"(image), "a"(components), "d"(0) : "memory");
}

/* As the syscall instruction leaves them. */
static inline void return_from_call(u64 result) {
    standing.rax = result;
    standing.rcx = standing.rip;
    standing.r11 = standing.flags;
}

static inline bool is_standing_at(const struct registers *recorded) {
    struct registers actual;
    store_standing_thread(&actual);
    u64 difference = (actual.rip ^ recorded->rip) | (actual.fs ^ recorded->fs) |
                     ((actual.flags ^ recorded->flags) & ARITHMETIC_AND_DIRECTION_FLAGS);
    for (unsigned i = 0; i < COUNT_OF(actual.general); i++) {
        difference |= actual.general[i] ^ recorded->general[i];
    }
    return !difference;
}
