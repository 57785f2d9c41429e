/*
 * The kernel's uprobes, as bpftrace and profilers set them. A return probe replaces a function's return address with
 * that of a trampoline, and an optimized probe calls one. The trampolines make a system call that works only from
 * there, so the thread is stepped through them with dispatch off.
 *
 * The recording shows the program without its probes (see dev.forensics.record.probe). Replay never enters a
 * trampoline, so what one has pushed is logged at the next event. Only a return address that a checkpoint has seen
 * replaced is so in replay too, and that return is an event.
 */
#include "entry/probes.h"
#include "log/log.h"
#include <linux/prctl.h>

enum { URETPROBE_CALL = 335, UPROBE_CALL = 336, LONGEST_TRAMPOLINE = 32, TRAP_FLAG = 0x100 };
/* Three registers and a return address. */
enum { PUSHED_BYTES = 32, LINE_BYTES = 128 };

static void note_line(struct thread *thread, u64 address) {
    u64 line = address & -(u64)LINE_BYTES;
    for (u32 i = 0; i < thread->probed_line_count; i++) {
        if (thread->probed_lines[i] == line) {
            return;
        }
    }
    if (thread->probed_line_count < MAX_PROBED_LINES) {
        thread->probed_lines[thread->probed_line_count++] = line;
    } else {
        declare_gap(thread->group, GAP_UNSUPPORTED);
    }
}

bool enter_probe(struct thread *thread, struct sigcontext *machine) {
    /* A trampoline begins a page. From anywhere else the call fails, as any other may. */
    if ((machine->rax != URETPROBE_CALL && machine->rax != UPROBE_CALL) ||
        machine->rip % PAGE_BYTES > LONGEST_TRAMPOLINE) {
        return false;
    }
    thread->probe_trampoline = machine->rip & -(u64)PAGE_BYTES;
    if (machine->rax == URETPROBE_CALL) {
        local.return_trampoline = thread->probe_trampoline;
    }
    if (thread->mode == MODE_HOLDER) {
        note_line(thread, machine->rsp);
        note_line(thread,
                  machine->rsp + (machine->rax == URETPROBE_CALL ? PUSHED_BYTES - sizeof(u64) : PUSHED_BYTES) - 1);
    }
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    machine->rip -= SYSCALL_INSTRUCTION_BYTES;
    machine->eflags |= TRAP_FLAG;
    return true;
}

static bool forget_replaced_return(struct thread *thread, u64 slot) {
    for (u32 i = 0; i < thread->replaced_return_count; i++) {
        if (thread->replaced_returns[i] == slot) {
            thread->replaced_returns[i] = thread->replaced_returns[--thread->replaced_return_count];
            return true;
        }
    }
    return false;
}

void step_through_probe(struct thread *thread, struct ucontext *context) {
    struct sigcontext *machine = &context->machine;
    u64 trampoline = thread->probe_trampoline;
    if (machine->rip - trampoline < LONGEST_TRAMPOLINE) {
        return;
    }
    machine->eflags &= ~(u64)TRAP_FLAG;
    thread->probe_trampoline = 0;
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    if (trampoline != local.return_trampoline || !forget_replaced_return(thread, machine->rsp - sizeof(u64))) {
        return;
    }
    capture_context(thread, context);
    thread->entries++;
    if (log_begin(thread)) {
        const u64 words[] = {INSTRUCTION_PROBE_RETURN, trampoline, 0, 0};
        log_header(thread, EVENT_INSTRUCTION, sizeof words);
        log_bytes(thread, words, sizeof words);
        log_commit_numbered(thread);
    }
    log_context(thread, EVENT_REGISTERS);
    resume_program(thread);
}

/* A return address that is replaced right now must stay as it is in replay. */
RARE void log_probed_lines(struct thread *thread) {
    while (thread->probed_line_count) {
        u64 line = thread->probed_lines[--thread->probed_line_count], words[LINE_BYTES / sizeof(u64)];
        u64 count = read_program(words, line, sizeof words) ? COUNT_OF(words) : 0;
        for (u64 first = 0, end = 0; end <= count; end++) {
            if (end == count || (words[end] && words[end] == local.return_trampoline)) {
                log_memory(thread, line + first * sizeof(u64), (end - first) * sizeof(u64));
                first = end + 1;
            }
        }
    }
}
