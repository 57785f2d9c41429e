/* The ways into and out of the replay agent. One kernel thread plays every thread, so its state is global. */
#include "abi/layout.h"
#include "x86/registers.inc"

.macro SAVE register, offset
    mov %\register, feed+\offset(%rip)
.endm
.macro LOAD register, offset
    mov feed+\offset(%rip), %\register
.endm
.macro LOAD_STACK
    lea stack_top(%rip), %rsp
.endm

    .section .entries, "ax"
    jmp syscall_entry
    .org VDSO_ENTRY - TEXT_START, 0xcc
    jmp vdso_entry
    .org SYSCALL_GADGET - TEXT_START, 0xcc
    syscall
    int3
    /* The replayer finds the thread here with the program's registers, and its pc in rcx. */
    .org FEED_TRAP - TEXT_START, 0xcc
trap:
    int3

    .text
    .globl _start
_start:
    LOAD_STACK
    call prepare_sandbox
    jmp trap

syscall_entry:
    ENTER_AGENT
    call feed_call
    test %al, %al
    jz stop
    LEAVE_AGENT
    jmp *%rcx

vdso_entry:
    POP_RETURN_ADDRESS
    ENTER_AGENT
    call feed_call
    test %al, %al
    jz stop
    LEAVE_AGENT
    RETURN_FROM_VDSO

stop:
    LEAVE_AGENT
    jmp trap

    .bss
    .balign 16
    .skip 4096
stack_top:

    .section .note.GNU-stack, "", @progbits
