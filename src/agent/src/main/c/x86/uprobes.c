/* The trampolines of the kernel's uprobes, and stepping through them. */
#include "x86/internal.h"

enum { URETPROBE_CALL = 335, UPROBE_CALL = 336, LONGEST_TRAMPOLINE = 32 };
/* Three registers and a return address. */
enum { PUSHED_BYTES = 32 };

/* For a dispatched call. If it is a trampoline's, the thread will make it again, one instruction at a time. */
bool begin_probe_steps(struct ucontext *context, struct probe_hit *hit) {
    struct sigcontext *machine = &context->machine;
    /* A trampoline begins a page. From anywhere else the call fails, as any other may. */
    if ((machine->rax != URETPROBE_CALL && machine->rax != UPROBE_CALL) ||
        machine->rip % PAGE_BYTES > LONGEST_TRAMPOLINE) {
        return false;
    }
    hit->trampoline = machine->rip & -(u64)PAGE_BYTES;
    hit->is_return = machine->rax == URETPROBE_CALL;
    hit->first_pushed = machine->rsp;
    hit->last_pushed = machine->rsp + (hit->is_return ? PUSHED_BYTES - sizeof(u64) : PUSHED_BYTES) - 1;
    machine->rip -= SYSCALL_INSTRUCTION_BYTES;
    machine->eflags |= TRAP_FLAG;
    return true;
}

/* False while the thread is still in the trampoline. */
bool end_probe_steps(struct ucontext *context, u64 trampoline) {
    if (context->machine.rip - trampoline < LONGEST_TRAMPOLINE) {
        return false;
    }
    end_single_step(context);
    return true;
}

/* Just after a return, where its address was. */
u64 popped_return_slot(const struct ucontext *context) {
    return context->machine.rsp - sizeof(u64);
}
