/* Integer names and the register set, shared by both agents. */
#pragma once

#include "abi/layout.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int64_t s64;

struct registers {
    union {
        struct {
            u64 rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15;
        };
        u64 general[16];
    };
    u64 rip, flags, fs;
};
_Static_assert(sizeof(struct registers) == REGISTERS_BYTES, "layout.h describes this struct");

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
/* Each argument is evaluated once: many are read from memory that another thread or process may change. */
#define MIN(a, b) CHOOSE(a, <, b, __COUNTER__)
#define MAX(a, b) CHOOSE(a, >, b, __COUNTER__)
#define CHOOSE(a, beats, b, id) CHOOSE_WITH_NAMES(a, beats, b, id)
#define CHOOSE_WITH_NAMES(a, beats, b, id)                                                                             \
    ({                                                                                                                 \
        __typeof__((a) + (b)) first_##id = (a), second_##id = (b);                                                     \
        first_##id beats second_##id ? first_##id : second_##id;                                                       \
    })
#define ALIGN_UP(value, to) (((value) + (to)-1) & ~((u64)(to)-1))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
/* A hot path is one straight run of code, with all that it calls inlined, but for what is marked as rare. */
#define HOT_PATH __attribute__((hot, flatten))
/* For a large part that is not rare, but that a hot path need not have a copy of. */
#define OUT_OF_LINE __attribute__((noinline))
#define RARE __attribute__((cold, noinline))
#define NORETURN __attribute__((noreturn))
