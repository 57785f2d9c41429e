/* The ways into the recording agent, but for signals. Nothing calls these, so they stand above entry/. */
#include "abi/layout.h"
#include "x86/call_notes.h"
#include "x86/registers.inc"
#include "x86/thread_block.inc"
#include <asm/unistd.h>

/* Faults unless GS points among the thread blocks (see program_gs.c). It keeps the flags, and clobbers only r11. */
.macro REQUIRE_AGENT_GS
    mov %rcx, %r11
    rdgsbase %rcx
    bswap %rcx
    lea -(THREADS_START >> 40 << 16)(%rcx), %ecx
    lea (, %rcx, 8), %ecx /* a shift by a byte that keeps the flags */
    lea (, %rcx, 8), %ecx
    lea (, %rcx, 4), %ecx
    jrcxz 1f
    ud1 %eax, %eax
1:  mov %r11, %rcx
.endm

    .section .entries, "ax"
    jmp syscall_entry
    .org VDSO_ENTRY - TEXT_START, 0xcc
    jmp vdso_entry
    .org THREAD_ENTRY - TEXT_START, 0xcc
    jmp injected_thread_entry
    .org STEP_PAD + STEP_PAD_BYTES - TEXT_START, 0xcc

    .text

/* Jumps rather than calls: the kernel spoils the CPU's predictions of returns that span a system call. */
syscall_entry:
    REQUIRE_AGENT_GS
    ENTER_AGENT
    mov %gs:THREAD_SELF, %rdi
    sub $8, %rsp
    jmp on_system_call

vdso_entry:
    REQUIRE_AGENT_GS
    POP_RETURN_ADDRESS
    ENTER_AGENT
    mov %gs:THREAD_SELF, %rdi
    call on_vdso_call
    LEAVE_AGENT
    RETURN_FROM_VDSO

/* The recorder has stored the registers, and passes the signal mask in r8. Signals are blocked before the stack changes. */
injected_thread_entry:
    rdgsbase %rbx
    mov %r8, THREAD_MASK(%rbx)
    ARGUMENT 0, 0, edi /* SIG_BLOCK */
    lea all_signals(%rip), %rsi
    ARGUMENT 2, 0, edx
    ARGUMENT 3, 8, r10d
    OWN_CALL __NR_rt_sigprocmask
    lea THREAD_STACK_TOP(%rbx), %rsp
    cld
    mov %rbx, %rdi
    call on_injected_thread

    .section .rodata
all_signals:
    .quad -1

    .section .note.GNU-stack, "", @progbits
