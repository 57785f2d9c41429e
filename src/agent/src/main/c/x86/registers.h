/* Registers by what they are for. Both agents use this. */
#pragma once

#include "abi/types.h"

static inline u64 pc_of(const struct registers *registers) {
    return registers->rip;
}

static inline void set_pc(struct registers *registers, u64 value) {
    registers->rip = value;
}

static inline u64 stack_pointer_of(const struct registers *registers) {
    return registers->rsp;
}

static inline void set_stack_pointer(struct registers *registers, u64 value) {
    registers->rsp = value;
}

static inline u64 thread_pointer_of(const struct registers *registers) {
    return registers->fs;
}

static inline void set_thread_pointer(struct registers *registers, u64 value) {
    registers->fs = value;
}

/* The instruction that made the call in progress. */
static inline u64 call_site(const struct registers *registers) {
    return registers->rip - SYSCALL_INSTRUCTION_BYTES;
}

static inline u32 call_number(const struct registers *registers) {
    return (u32)registers->rax;
}

static inline void set_call_result(struct registers *registers, u64 value) {
    registers->rax = value;
}

static inline u64 call_argument(const struct registers *registers, unsigned index) {
    static const u8 order[8] = {7, 6, 2, 10, 8, 9};
    return registers->general[order[index & 7]];
}

static inline u64 add_to_check(u64 check, u64 word) {
    __asm__("crc32q %1, %0" : "+r"(check) : "rm"(word));
    return check;
}

/* The cheap fingerprint of a call that replay compares: which call, from where, with what. */
static inline u32 call_check(const struct registers *registers, u64 number, unsigned argument_count) {
    u64 check = add_to_check(add_to_check((u32)number, registers->rip), registers->rsp);
    for (unsigned i = 0; i < argument_count; i++) {
        check = add_to_check(check, call_argument(registers, i));
    }
    return (u32)check;
}
