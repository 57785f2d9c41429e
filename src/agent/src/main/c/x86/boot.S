/*
 * The injection stub. The recorder copies it into unused bytes of an executable mapping, fills in the registers and the
 * signal mask at its end, and points one thread at it. It fetches the agent's two memfds over a socket pair, maps them,
 * and then puts the thread back exactly as it was. If a step fails, it undoes the earlier ones. Only a recorder that is
 * still alive at the end sends the thread on into the agent, so the recorder may die at any instruction. It uses no stack.
 */
#include "abi/layout.h"
#include "x86/call_notes.h"
#include "x86/registers.inc"
#include <asm/unistd.h>

.macro RESTORE register, offset
    mov saved+\offset(%rip), %\register
.endm

    .set note_flags, NOTE_IS_OF_STUB
    .text
    movabs $BOOT_PAGE, %rbx
    mov %rbx, %rdi
    ARGUMENT 1, PAGE_BYTES, esi
    ARGUMENT 2, 3, edx              /* PROT_READ | PROT_WRITE */
    ARGUMENT 3, 0x32, r10d          /* MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS */
    ARGUMENT 5, 0, r9d
    OWN_CALL __NR_mmap
    cmp %rax, %rbx
    jne restore

    ARGUMENT 0, 0x1022, edi         /* ARCH_GET_XCOMP_PERM */
    lea BOOT_COMPONENTS(%rbx), %rsi
    OWN_CALL __NR_arch_prctl

    ARGUMENT 0, 1, edi              /* AF_UNIX */
    ARGUMENT 1, 0x80005, esi        /* SOCK_SEQPACKET | SOCK_CLOEXEC */
    ARGUMENT 2, 0, edx
    mov %rbx, %r10
    OWN_CALL __NR_socketpair
    test %eax, %eax
    jnz unmap

    /* The kernel fills in only the descriptors for which the process has room. */
    orq $-1, BOOT_DESCRIPTORS(%rbx)
    mov BOOT_SOCKETS(%rbx), %edi
    OWN_CALL __NR_close
    mov BOOT_SOCKETS+4(%rbx), %edi
    lea BOOT_MESSAGE(%rbx), %rsi
    ARGUMENT 2, 0x40000040, edx     /* MSG_CMSG_CLOEXEC | MSG_DONTWAIT */
    OWN_CALL __NR_recvmsg
    OWN_CALL __NR_close
    cmpl $0, BOOT_DESCRIPTORS+4(%rbx)
    js close

    /* What an earlier agent left would keep the new one's thread blocks and scratch space from growing. */
    ARGUMENT 0, AGENT_START, rdi
    ARGUMENT 1, (BOOT_PAGE-AGENT_START), rsi
    OWN_CALL __NR_munmap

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
    mov $__NR_mmap, %eax
    NOTED_SYSCALL NOT_OWN_CALL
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
    OWN_CALL __NR_munmap
    jmp undo

close:
    mov BOOT_DESCRIPTORS(%rbx), %edi
    OWN_CALL __NR_close
    mov BOOT_DESCRIPTORS+4(%rbx), %edi
    OWN_CALL __NR_close

unmap:
    mov %rbx, %rdi
    ARGUMENT 1, PAGE_BYTES, esi
    OWN_CALL __NR_munmap

restore:
    ARGUMENT 0, 2, edi              /* SIG_SETMASK */
    lea saved+REGISTERS_BYTES(%rip), %rsi
    ARGUMENT 2, 0, edx
    ARGUMENT 3, 8, r10d
    OWN_CALL __NR_rt_sigprocmask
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
