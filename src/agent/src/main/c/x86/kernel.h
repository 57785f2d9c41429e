/* System calls and the few library routines that freestanding code needs. */
#pragma once

#include "abi/types.h"
#include "x86/call_notes.h"
#include <asm/unistd.h>
#include <linux/audit.h>
#include <linux/errno.h>

#define NATIVE_AUDIT_ARCH AUDIT_ARCH_X86_64
#define USER_ADDRESS_LIMIT 0x7ffffffff000UL

#define RETURN_CALL_AFTER(prelude)                                                                                     \
    register u64 r10 __asm__("r10") = d;                                                                               \
    register u64 r8 __asm__("r8") = e;                                                                                 \
    register u64 r9 __asm__("r9") = f;                                                                                 \
    __asm__ volatile(prelude "syscall\n" CALL_NOTE                                                                     \
                     : "+a"(number)                                                                                    \
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9), CALL_NOTE_OPERANDS(noted, a, b, c, d, e, f) \
                     : "rcx", "r11", "memory");                                                                        \
    return number

/* For a call that the thread's seccomp filters are known to allow. */
static ALWAYS_INLINE long unscreened_call(long noted, long number, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) {
    RETURN_CALL_AFTER("");
}

/* One that they would not let through is not made, and fails with EPERM (see judged_calls.S). */
static ALWAYS_INLINE long noted_call(long noted, long number, u64 a, u64 b, u64 c, u64 d, u64 e, u64 f) {
#ifdef IS_REPLAYER
    return unscreened_call(noted, number, a, b, c, d, e, f);
#else
    RETURN_CALL_AFTER("call screen_call\n");
#endif
}

#define raw_call(number, ...) noted_call(NOTED_NUMBER(number), number, __VA_ARGS__)
#define KERNEL_PADDED(number, a, b, c, d, e, f, ...)                                                                   \
    raw_call(number, (u64)(a), (u64)(b), (u64)(c), (u64)(d), (u64)(e), (u64)(f))
/* kernel(close, descriptor): a call on the agent's own behalf. */
#define kernel(name, ...) KERNEL_PADDED(__NR_##name, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline bool is_error(long result) {
    return (u64)result >= (u64)-4095;
}

void *memcpy(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);

/* These touch the program's memory. If they fault, the signal handler makes them return GUARD_FAULTED. */
#define GUARD_FAULTED (-1L)
long guarded_copy(void *to, const void *from, size_t bytes);
long guarded_store_pair(void *to, s64 first, s64 second);
long guarded_checksum(const void *from, size_t bytes);
long guarded_exchange(u32 *word, u32 expected, u32 replacement); /* returns what was there */
long guarded_touch(void *byte);                                  /* a write that changes nothing */
extern const char guarded_start[], guarded_end[], guarded_failure[];

static inline bool read_program(void *to, u64 from, u64 bytes) {
    return guarded_copy(to, (const void *)from, bytes) == 0;
}

static inline bool write_program(u64 to, const void *from, u64 bytes) {
    return guarded_copy((void *)to, from, bytes) == 0;
}
