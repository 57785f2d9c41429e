/* What the kernel sets in the processor for a thread: instruction traps, segment bases and vector components. */
#include "x86/internal.h"
#include <asm/prctl.h>
#include <linux/prctl.h>

void trap_tsc(bool traps) {
    kernel(prctl, PR_SET_TSC, traps ? PR_TSC_SIGSEGV : PR_TSC_ENABLE);
}

RARE void set_instruction_traps(struct thread *thread, bool enabled) {
    if (enabled != thread->traps_unscanned_code) {
        thread->traps_unscanned_code = enabled;
        trap_tsc(is_cycle_counter_trapped(thread));
        if (settings.has_cpuid_faulting) {
            kernel(arch_prctl, ARCH_SET_CPUID, !enabled);
        }
    }
}

/* At an attach, before the agent has set any trap. */
void adopt_instruction_traps(struct thread *thread) {
    u32 mode = PR_TSC_ENABLE;
    kernel(prctl, PR_GET_TSC, &mode);
    thread->program_traps_tsc = mode == PR_TSC_SIGSEGV;
}

static struct control_answer control_tsc(struct thread *thread, u32 option, u32 wanted) {
    if (option == PR_GET_TSC) {
        return (struct control_answer){.output = thread->program_traps_tsc ? PR_TSC_SIGSEGV : PR_TSC_ENABLE,
                                       .output_bytes = sizeof(u32)};
    }
    if (wanted != PR_TSC_SIGSEGV && wanted != PR_TSC_ENABLE) {
        return (struct control_answer){.result = -EINVAL};
    }
    thread->program_traps_tsc = wanted == PR_TSC_SIGSEGV;
    trap_tsc(is_cycle_counter_trapped(thread));
    return (struct control_answer){0};
}

/* The kernel's answer, without the hidden components. */
static struct control_answer report_components(long number, const u64 a[6]) {
    u64 components = 0;
    long result = raw_call(number, a[0], (u64)&components, a[2], a[3], a[4], a[5]);
    if (result != 0 || !a[1]) {
        return (struct control_answer){.result = result ?: -EFAULT};
    }
    return (struct control_answer){.output = components & ~settings.hidden_components, .output_bytes = sizeof(u64)};
}

/* GS is the agent's here, and the program's own base is in the thread's block. */
static struct control_answer control_segments(struct thread *thread, long number, const u64 a[6]) {
    if ((u32)a[0] == ARCH_SET_FS) {
        long result = raw_call(number, a[0], a[1], a[2], a[3], a[4], a[5]);
        save_context(thread);
        save_thread_pointer(thread);
        return (struct control_answer){.result = result, .changes_registers = true};
    }
    if ((u32)a[0] == ARCH_GET_GS) {
        return (struct control_answer){.output = thread->program_gs, .output_bytes = sizeof(u64)};
    }
    if (a[1] >= USER_ADDRESS_LIMIT) {
        return (struct control_answer){.result = -EPERM};
    }
    thread->program_gs = a[1];
    return (struct control_answer){.sets_gs = a[1] != 0};
}

struct control_answer control_processor(struct thread *thread, long number, const u64 arguments[6]) {
    if (number == __NR_prctl) {
        return control_tsc(thread, (u32)arguments[0], (u32)arguments[1]);
    }
    return (u32)arguments[0] > ARCH_GET_GS ? report_components(number, arguments)
                                           : control_segments(thread, number, arguments);
}
