/* Every way into and out of the recording agent. GS points at the thread's block. */
#include "abi/layout.h"
#include "x86/call_notes.h"
#include "x86/registers.inc"
#include <asm/unistd.h>

.macro SAVE register, offset
    mov %\register, %gs:\offset
.endm
.macro LOAD register, offset
    mov %gs:\offset, %\register
.endm
.macro LOAD_STACK
    mov %gs:THREAD_STACK, %rsp
.endm
.macro LOAD_FROM_RDI register, offset
    .ifnc \register, rdi
    mov \offset(%rdi), %\register
    .endif
.endm

    .section .entries, "ax"
    jmp syscall_entry
    .org VDSO_ENTRY - TEXT_START, 0xcc
    jmp vdso_entry
    .org THREAD_ENTRY - TEXT_START, 0xcc
    jmp injected_thread_entry
    .org STEP_PAD + STEP_PAD_BYTES - TEXT_START, 0xcc

    .text
    .globl leave_system_call
    .globl resume_registers, spawn_task, signal_restorer, return_through_frame, unhook_thread

/* Jumps rather than calls: the kernel spoils the CPU's predictions of returns that span a system call. */
syscall_entry:
    ENTER_AGENT
    mov %gs:THREAD_SELF, %rdi
    sub $8, %rsp
    jmp on_system_call
leave_system_call:
    LEAVE_AGENT
    jmp *%rcx

vdso_entry:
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

/* void resume_registers(const struct registers *): iretq sets the stack, the flags and the pc in one step. */
resume_registers:
    mov %ss, %eax
    push %rax
    push REG_RSP(%rdi)
    push REG_FLAGS(%rdi)
    mov %cs, %eax
    push %rax
    push REG_RIP(%rdi)
    FOR_PLAIN_REGISTERS LOAD_FROM_RDI
    mov REG_RCX(%rdi), %rcx
    mov REG_R11(%rdi), %r11
    mov REG_RDI(%rdi), %rdi
    iretq

/* long spawn_task(number, const u64 arguments[6], struct thread *child): the child starts on its own agent stack. */
spawn_task:
    mov %rdx, %r9
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 8(%rsi), %rsi
    NOTED_SYSCALL NOT_OWN_CALL
    test %rax, %rax
    jz 1f
    ret
1:  wrgsbase %r9
    LOAD_STACK
    mov %r9, %rdi
    call on_new_thread

unhook_thread:
    LOAD_STACK
    call finish_leaving

/* void return_through_frame(ucontext *) */
return_through_frame:
    mov %rdi, %rsp
signal_restorer:
    OWN_CALL __NR_rt_sigreturn

    .section .rodata
all_signals:
    .quad -1

    .section .note.GNU-stack, "", @progbits
