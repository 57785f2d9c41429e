/* System calls under a seccomp filter (see filters/filters.h). */
#include "abi/layout.h"
#include "x86/call_notes.h"
#include <asm/errno.h>

.macro LOAD_CALL
    mov %rdi, %rax
    mov (%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
.endm

/* These lie before OWN_CODE_START, so a filter's prefix does nothing for them. */
    .section .judged, "ax"
    .globl judged_call, judged_call_end, interruptible_judged_call, judged_calls_end
    /* The address after the step pad still counts as the pad's. */
    int3
judged_call:
    LOAD_CALL
    NOTED_SYSCALL NOT_OWN_CALL
judged_call_end:
    ret

interruptible_judged_call:
    LOAD_CALL
1:  cmpl $0, %gs:THREAD_INTERRUPTED
    jne 3f
2:  NOTED_SYSCALL NOT_OWN_CALL
    ret
3:  mov $-CALL_NOT_MADE, %rax
    ret
judged_calls_end:

    .section .windows, "a"
    .balign 8
    .quad 1b, 2b, 3b

/* Called just before a syscall instruction, with its registers. It skips one that the filters would not let through. */
    .text
    .globl screen_call
screen_call:
    rdgsbase %rcx
    jrcxz 1f
    cmpl $0, THREAD_FILTER(%rcx)
    jne 2f
1:  ret
2:  .irp register, r9, r8, r10, rdx, rsi, rdi, rax
    push %\register
    .endr
    mov %rcx, %rdi
    mov %rax, %rsi
    lea 8(%rsp), %rdx
    call agent_may_call
    test %al, %al
    .irp register, rax, rdi, rsi, rdx, r10, r8, r9
    pop %\register
    .endr
    jnz 1b
    mov $-EPERM, %rax
    addq $SYSCALL_INSTRUCTION_BYTES, (%rsp)
    ret

    .section .note.GNU-stack, "", @progbits
