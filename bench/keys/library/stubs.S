/* The ways in and out that C cannot express. GS points at `struct thread`. */
#define SELF %gs:0
#define SPILLED %gs:8
#define POLLS %gs:16
#define IS_WANTED %gs:24
#define IS_INSIDE %gs:28
#define PROGRAM_STACK %gs:32
#define ENTRY_STACK_TOP 0x10000

.macro LABEL name
    .globl \name
    .hidden \name
\name:
.endm

/* Calls `function` with a `struct entry` on the library's stack, and goes on at RCX. */
.macro ENTRY name, function
LABEL \name
    movb $1, IS_INSIDE
    mov %rsp, PROGRAM_STACK
    mov SELF, %rsp
    lea ENTRY_STACK_TOP(%rsp), %rsp
    pushf
    .irp register, r11, rcx, rax, r9, r8, r10, rdx, rsi, rdi
    push %\register
    .endr
    mov %rsp, %rdi
    call \function
    .irp register, rdi, rsi, rdx, r10, r8, r9, rax, rcx, r11
    pop %\register
    .endr
    popf
    mov PROGRAM_STACK, %rsp
    movb $0, IS_INSIDE
    jmp *%rcx
.endm

    .text
ENTRY enter_at_call, on_rewritten_call
ENTRY enter_at_poll, on_poll

/* The child starts on a signal frame, with its `struct thread` still in R9. */
LABEL clone_on_frame
    mov %rcx, %r10
    mov $56, %eax /* clone */
    syscall
    test %eax, %eax
    jz 1f
    ret
1:  mov %r9, %rdi
    call start_child
LABEL return_from_signal
    mov $15, %eax /* rt_sigreturn */
    syscall

/* Patterns for make_stub. Each ends with a jump whose displacement is filled in, and the address of an entry. */
    .section .data.rel.ro, "aw"
LABEL call_pattern
    mov $0, %eax
    lea 1f(%rip), %rcx
    jmp *2f(%rip)
1:  .byte 0xe9, 0, 0, 0, 0
2:  .quad enter_at_call
LABEL call_pattern_end

LABEL poll_pattern
    mov %rcx, SPILLED
    mov POLLS, %rcx
    lea 1(%rcx), %rcx
    mov %rcx, POLLS
    mov IS_WANTED, %ecx
    jrcxz 1f
    lea 1f(%rip), %rcx
    jmp *2f(%rip)
1:  mov SPILLED, %rcx
    .byte 0xe9, 0, 0, 0, 0
2:  .quad enter_at_poll
LABEL poll_pattern_end

    .section .note.GNU-stack, "", @progbits
