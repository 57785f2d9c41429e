/*
 * Makes the rest of a call that a stop has cut short, and returns as the whole call would have. The recorder copies it
 * into the process and lays out the stack (dev.forensics.record.resume.ResumeStub), so it needs no agent, and to an
 * agent it is ordinary code of the program. The stack holds, from the top:
 *
 *   for each step: the call's number, six arguments, the result that leads on to the next step,
 *                  the result so far, and the bytes that the further steps take
 *   the program's six argument registers, its flags and its pc
 *   RESUME_DATA_BYTES for what the arguments point to, and then the program's red zone
 */
#include "x86/call_notes.h"

#define RESUME_DATA_BYTES 128
#define RED_ZONE_BYTES 128

.macro POP_ARGUMENTS
    .irp register, rdi, rsi, rdx, r10, r8, r9
    pop %\register
    .endr
.endm

    .text
step:
    pop %rax
    POP_ARGUMENTS
    NOTED_SYSCALL NOT_OWN_CALL
    pop %rcx
    pop %r11
    cmp %rax, %rcx
    pop %rcx
    je step
    add %rcx, %rsp

    /* An error counts only if nothing has been moved yet. */
    test %rax, %rax
    jns 1f
    test %r11, %r11
    jle 2f
    xor %eax, %eax
1:  add %r11, %rax
2:  POP_ARGUMENTS
    mov (%rsp), %r11
    popfq
    pop %rcx
    lea RESUME_DATA_BYTES+RED_ZONE_BYTES(%rsp), %rsp
    jmp *%rcx

    .section .note.GNU-stack, "", @progbits
