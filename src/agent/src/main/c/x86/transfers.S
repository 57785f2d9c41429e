/* The ways out of the recording agent, and from one of its stacks to another. */
#include "abi/layout.h"
#include "x86/call_notes.h"
#include "x86/registers.inc"
#include "x86/thread_block.inc"
#include <asm/unistd.h>

.macro LOAD_FROM_RDI register, offset
    .ifnc \register, rdi
    mov \offset(%rdi), %\register
    .endif
.endm

    .text
    .globl leave_system_call, resume_registers, spawn_task, run_on_agent_stack, return_through_frame, signal_restorer

leave_system_call:
    LEAVE_AGENT
    jmp *%rcx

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

/* long spawn_task(number, const u64 arguments[6], child, start): the child calls `start` on its own agent stack. */
spawn_task:
    push %rbx
    mov %rcx, %rbx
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
    pop %rbx
    ret
1:  wrgsbase %r9
    LOAD_STACK
    mov %r9, %rdi
    call *%rbx

/* void run_on_agent_stack(thread, function) */
run_on_agent_stack:
    LOAD_STACK
    call *%rsi

/* void return_through_frame(ucontext *) */
return_through_frame:
    mov %rdi, %rsp
signal_restorer:
    OWN_CALL __NR_rt_sigreturn

    .section .note.GNU-stack, "", @progbits
