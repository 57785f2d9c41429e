/* What the agent's signal handler does to the context that a signal or a dispatched call has interrupted. */
#include "abi/events.h"
#include "x86/internal.h"

/* Moves a thread that is about to make an interruptible call on to where it has not made it. */
void miss_window(struct ucontext *context) {
    for (const struct window *window = windows_start; window < windows_end; window++) {
        if (context->machine.rip >= window->check && context->machine.rip <= window->call) {
            context->machine.rip = window->missed;
        }
    }
}

/* By their numbers in the 32-bit table. None blocks, or changes anything but memory. */
bool only_asks_kernel(const struct registers *registers) {
    static const u16 questions[] = {
        13,  /* time */
        20,  /* getpid */
        24,  /* getuid */
        33,  /* access */
        43,  /* times */
        47,  /* getgid */
        49,  /* geteuid */
        50,  /* getegid */
        64,  /* getppid */
        65,  /* getpgrp */
        77,  /* getrusage */
        78,  /* gettimeofday */
        116, /* sysinfo */
        122, /* uname */
        183, /* getcwd */
        199, /* getuid32 */
        200, /* getgid32 */
        201, /* geteuid32 */
        202, /* getegid32 */
        224, /* gettid */
        265, /* clock_gettime */
        266, /* clock_getres */
        318, /* getcpu */
        403, /* clock_gettime64 */
    };
    for (unsigned i = 0; i < COUNT_OF(questions); i++) {
        if (questions[i] == (u32)registers->rax) {
            return true;
        }
    }
    return false;
}

/* The 32-bit entry has another table, so the call is made as it is. Its sixth argument is in the frame pointer. */
void make_foreign_call(struct registers *registers, struct instruction_event *event) {
    struct registers before = *registers;
    register u64 sixth __asm__("r12") = registers->rbp;
    __asm__ volatile("xchg %[sixth], %%rbp; int $0x80; xchg %[sixth], %%rbp"
                     : "+a"(registers->rax)
                     : "b"(registers->rbx), "c"(registers->rcx), "d"(registers->rdx), "S"(registers->rsi),
                       "D"(registers->rdi), [sixth] "r"(sixth)
                     : "r8", "r9", "r10", "r11", "memory");
    before.rip -= SYSCALL_INSTRUCTION_BYTES;
    describe_changes(event, INSTRUCTION_FOREIGN_CALL, SYSCALL_INSTRUCTION_BYTES, &before, registers);
}
