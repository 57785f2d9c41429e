/*
 * The injection stub. The recorder copies it into unused bytes of an executable mapping, fills in the registers and the
 * signal mask at its end, and points one thread at it. It fetches the agent's two memfds over a socket pair, maps them,
 * and then puts the thread back exactly as it was. If a step fails, it undoes the earlier ones. Only a recorder that is
 * still alive at the end sends the thread on into the agent, so the recorder may die at any instruction. It uses no stack.
 */
#include "abi/layout.h"
#include "common/registers.inc"
#include <asm/unistd.h>

.macro CALL_KERNEL number
    mov $\number, %eax
    syscall
.endm
.macro RESTORE register, offset
    mov saved+\offset(%rip), %\register
.endm

    .text
    movabs $BOOT_PAGE, %rbx
    mov %rbx, %rdi
    mov $PAGE_BYTES, %esi
    mov $3, %edx            /* PROT_READ | PROT_WRITE */
    mov $0x32, %r10d        /* MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS */
    xor %r9d, %r9d
    CALL_KERNEL __NR_mmap
    cmp %rax, %rbx
    jne restore

    mov $1, %edi            /* AF_UNIX */
    mov $0x80002, %esi      /* SOCK_DGRAM | SOCK_CLOEXEC */
    xor %edx, %edx
    mov %rbx, %r10
    CALL_KERNEL __NR_socketpair
    test %eax, %eax
    jnz unmap

    /* The kernel fills in only the descriptors for which the process has room. */
    orq $-1, BOOT_DESCRIPTORS(%rbx)
    mov BOOT_SOCKETS(%rbx), %edi
    CALL_KERNEL __NR_close
    mov BOOT_SOCKETS+4(%rbx), %edi
    lea BOOT_MESSAGE(%rbx), %rsi
    mov $0x40000040, %edx   /* MSG_CMSG_CLOEXEC | MSG_DONTWAIT */
    CALL_KERNEL __NR_recvmsg
    CALL_KERNEL __NR_close
    cmpl $0, BOOT_DESCRIPTORS+4(%rbx)
    js close

    /* What an earlier agent left would keep the new one's thread blocks and scratch space from growing. */
    movabs $AGENT_START, %rdi
    movabs $(BOOT_PAGE - AGENT_START), %rsi
    CALL_KERNEL __NR_munmap

    /* Each mapping is address, length, protection, flags, which descriptor, offset. An address of zero lies on each side. */
    lea BOOT_MAPPINGS(%rbx), %rbp
map:
    mov (%rbp), %rdi
    test %rdi, %rdi
    jz close
    mov 8(%rbp), %rsi
    mov 16(%rbp), %edx
    mov 24(%rbp), %r10d
    mov 32(%rbp), %eax
    mov BOOT_DESCRIPTORS(%rbx,%rax,4), %r8d
    mov 40(%rbp), %r9
    CALL_KERNEL __NR_mmap
    cmp %rax, %rdi
    jne undo
    add $BOOT_MAPPING_BYTES, %rbp
    jmp map
undo:
    sub $BOOT_MAPPING_BYTES, %rbp
    mov (%rbp), %rdi
    test %rdi, %rdi
    jz close
    mov 8(%rbp), %rsi
    CALL_KERNEL __NR_munmap
    jmp undo

close:
    mov BOOT_DESCRIPTORS(%rbx), %edi
    CALL_KERNEL __NR_close
    mov BOOT_DESCRIPTORS+4(%rbx), %edi
    CALL_KERNEL __NR_close

unmap:
    mov %rbx, %rdi
    mov $PAGE_BYTES, %esi
    CALL_KERNEL __NR_munmap

restore:
    mov $2, %edi            /* SIG_SETMASK */
    lea saved+REGISTERS_BYTES(%rip), %rsi
    xor %edx, %edx
    mov $8, %r10d
    CALL_KERNEL __NR_rt_sigprocmask
    /* The overflow flag comes back through an addition, the other arithmetic flags through sahf. */
    mov saved+REG_FLAGS(%rip), %eax
    xchg %al, %ah
    and $8, %al
    add $0x78, %al
    sahf
    FOR_PLAIN_REGISTERS RESTORE
    RESTORE rcx, REG_RCX
    RESTORE r11, REG_R11
    jmp *saved+REG_RIP(%rip)
saved:

    .section .note.GNU-stack, "", @progbits
