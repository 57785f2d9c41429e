/* What the agent's signal handler does to the context that a signal or a dispatched call has interrupted. */
#include "x86/internal.h"

/* Moves a thread that is about to make an interruptible call on to where it has not made it. */
void miss_window(struct ucontext *context) {
    for (const struct window *window = windows_start; window < windows_end; window++) {
        if (context->machine.rip >= window->check && context->machine.rip <= window->call) {
            context->machine.rip = window->missed;
        }
    }
}

/* The 32-bit entry has another table, so the call is made as it is. */
void make_foreign_call(struct registers *registers) {
    __asm__ volatile("int $0x80"
                     : "+a"(registers->rax)
                     : "b"(registers->rbx), "c"(registers->rcx), "d"(registers->rdx), "S"(registers->rsi),
                       "D"(registers->rdi)
                     : "r8", "r9", "r10", "r11", "memory");
}
