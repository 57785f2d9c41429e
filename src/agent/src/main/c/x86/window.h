/*
 * Calls that may block. A signal that arrived between the check and the call would be held while the thread sleeps, so
 * the handler moves a thread that it finds in that window on to `missed`. The kernel's own restarts land in it too.
 */
#pragma once

#include "abi/private.h"
#include "x86/kernel.h"

struct window {
    u64 check, call, missed;
};
extern const struct window windows_start[], windows_end[];

/* Returns -CALL_NOT_MADE if a signal waits. */
#define interruptible_call(number, arguments) call_in_window(NOTED_NUMBER(number), number, arguments)

static ALWAYS_INLINE long call_in_window(long noted, long number, const u64 arguments[6]) {
    register u64 r10 __asm__("r10") = arguments[3];
    register u64 r8 __asm__("r8") = arguments[4];
    register u64 r9 __asm__("r9") = arguments[5];
    __asm__ volatile(
        "1: cmpl $0, %%gs:%c[interrupted]\n"
        "   jne 3f\n"
        "2: syscall\n"
        "4: .pushsection .text.missed, \"ax\"\n"
        "3: mov %[not_made], %%rax\n"
        "   jmp 4b\n"
        "   .section .windows, \"a\"\n"
        "   .quad 1b, 2b, 3b\n"
        "   .popsection\n" CALL_NOTE
        : "+a"(number)
        : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "r"(r10), "r"(r8),
          "r"(r9), [interrupted] "i"(THREAD_INTERRUPTED), [not_made] "i"(-CALL_NOT_MADE),
          CALL_NOTE_OPERANDS(noted, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5])
        : "rcx", "r11", "memory", "cc");
    return number;
}
