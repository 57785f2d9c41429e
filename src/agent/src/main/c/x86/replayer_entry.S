/* The ways into and out of the replay agent. One kernel thread plays every thread, so its state is global. */
#include "abi/layout.h"
#include "x86/registers.inc"
#include <asm/unistd.h>

.macro SAVE register, offset
    mov %\register, standing+\offset(%rip)
.endm
.macro LOAD register, offset
    mov standing+\offset(%rip), %\register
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
    /* Outside a run, the replayer finds the thread here with the program's registers, and its pc in rcx. */
    .org FEED_TRAP - TEXT_START, 0xcc
trap_to_replayer:
    int3
    .org FEED_ENTRY - TEXT_START, 0xcc
    jmp feed_entry
    .org TURN_GADGET - TEXT_START, 0xcc
turn_gadget:
    syscall
    ret

    .text
    .globl _start, trap_to_replayer, resume_standing_thread, futex_of_turn
_start:
    LOAD_STACK
    call prepare_sandbox
    jmp trap_to_replayer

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
    jmp trap_to_replayer

feed_entry:
    LOAD_STACK
    call start_run

resume_standing_thread:
    pushq standing+REG_FLAGS(%rip)
    popfq
    FOR_PLAIN_REGISTERS LOAD
    LOAD rcx, REG_RCX
    LOAD r11, REG_R11
    LOAD rsp, REG_RSP
    jmp *standing+REG_RIP(%rip)

futex_of_turn:
    xor %r10d, %r10d
    mov $__NR_futex, %eax
    jmp turn_gadget

    .bss
    .balign 16
    .skip 4096
stack_top:

    .section .note.GNU-stack, "", @progbits
