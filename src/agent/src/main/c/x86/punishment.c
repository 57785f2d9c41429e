/* What seccomp does to a thread's processor state. */
#include "x86/internal.h"
#include "x86/judged_calls.h"
#include <linux/prctl.h>

enum { SYSCALL_INSTRUCTION = 0x050f };

/* With the program's registers, and from its own instruction unless that is rewritten, for the core dump. */
void make_fatal_call(struct thread *thread) {
    struct registers registers = thread->registers;
    u16 instruction = 0;
    read_program(&instruction, call_site(&registers), sizeof instruction);
    if (instruction != SYSCALL_INSTRUCTION) {
        registers.rip = (u64)judged_call_end;
    }
    registers.rip = call_site(&registers);
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    load_vectors(thread);
    resume_registers(&registers);
}

void impose_strict_mode_traps(struct thread *thread) {
    thread->program_traps_tsc = true;
    trap_tsc(true);
}
