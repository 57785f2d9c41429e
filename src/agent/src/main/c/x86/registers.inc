/* Assembler macros that move the program's registers to and from a struct registers. */

/* All but rsp, rcx and r11, which a call entry treats specially. */
.macro FOR_PLAIN_REGISTERS action
    \action rax, REG_RAX
    \action rdx, REG_RDX
    \action rbx, REG_RBX
    \action rbp, REG_RBP
    \action rsi, REG_RSI
    \action rdi, REG_RDI
    \action r8, REG_R8
    \action r9, REG_R9
    \action r10, REG_R10
    \action r12, REG_R12
    \action r13, REG_R13
    \action r14, REG_R14
    \action r15, REG_R15
.endm

/* Sets from r11 the flags that an agent can change, several times faster than popf. Clobbers rax. */
.macro RESTORE_FLAGS
    bt $10, %r11d
    jnc 1f
    std
1:  mov %r11d, %eax
    shl $8, %eax
    bt $11, %r11d
    setc %al
    add $0x7f, %al /* overflows if the bit was set */
    sahf
.endm

/*
 * Both agents enter and leave through these, so that a call leaves the same registers in recording and replay: as
 * after a syscall instruction, rcx is the address to go on at and r11 holds the flags. The including file defines
 * SAVE, LOAD and LOAD_STACK.
 */
.macro ENTER_AGENT
    SAVE rsp, REG_RSP
    LOAD_STACK
    pushfq
    pop %r11
    cld
    SAVE rcx, REG_RCX
    SAVE rcx, REG_RIP
    SAVE r11, REG_R11
    SAVE r11, REG_FLAGS
    FOR_PLAIN_REGISTERS SAVE
.endm

.macro LEAVE_AGENT
    LOAD r11, REG_R11
    RESTORE_FLAGS
    FOR_PLAIN_REGISTERS LOAD
    LOAD rcx, REG_RCX
    LOAD rsp, REG_RSP
.endm

/* A vDSO function counts as a call that is made at its return address. */
.macro POP_RETURN_ADDRESS
    mov (%rsp), %rcx
    lea 8(%rsp), %rsp
.endm

/* A real `ret` keeps the CPU's return predictions in step. */
.macro RETURN_FROM_VDSO
    lea -8(%rsp), %rsp
    ret
.endm
