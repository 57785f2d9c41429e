/*
 * Everything that knows the processor: assembly, register names, vector state, segment bases, the time stamp counter,
 * signal frames and instruction encodings. The recording agent's other folders see it only through this header, and the
 * replay agent through kernel.h and registers.h. Nothing here logs or decides: it returns what happened to its caller.
 */
#pragma once

#include "state/state.h"
#include "x86/kernel.h"
#include "x86/registers.h"
#include "x86/window.h"
#include <asm/sigcontext.h>
#include <asm/siginfo.h>
#include <asm/signal.h>

static inline struct thread *this_thread(void) {
    struct thread *thread;
    __asm__ volatile("rdgsbase %0" : "=r"(thread));
    return thread;
}

static inline void set_gs(u64 base) {
    __asm__ volatile("wrgsbase %0" ::"r"(base) : "memory");
}

static inline void forget_this_thread(void) {
    set_gs(this_thread()->program_gs);
}

/* The kernel leaves that flag to a signal's handler, and HotSpot sets it for a moment to tell processors apart. */
static inline void end_alignment_checks(void) {
    __asm__ volatile("pushfq; andl $~0x40000, (%%rsp); popfq" ::: "cc", "memory");
}

static inline void pause_in_spin(void) {
    __builtin_ia32_pause();
}

static inline bool is_cycle_counter_trapped(const struct thread *thread) {
    return thread->traps_unscanned_code || thread->program_traps_tsc;
}

static inline u64 read_cycle_counter(void) {
    return __builtin_ia32_rdtsc();
}

/* transfers.S */
long spawn_task(long number, const u64 arguments[6], struct thread *child, void (*start)(struct thread *));
NORETURN void resume_registers(const struct registers *registers);
NORETURN void return_through_frame(void *context);
void signal_restorer(void);

static ALWAYS_INLINE NORETURN void return_from_system_call(void) {
    __asm__ volatile("jmp leave_system_call" ::: "memory");
    __builtin_unreachable();
}

/* For a function that never returns. A call to it would put the CPU's predictions of the program's returns out of step.
 */
#define GO_ON_IN(function, first, second)                                                                              \
    do {                                                                                                               \
        __asm__ volatile("push $0; jmp %P0" ::"X"(function), "D"(first), "S"(second) : "memory");                      \
        __builtin_unreachable();                                                                                       \
    } while (0)

/* context.c */
void save_context(struct thread *thread);
void forget_saved_vectors(struct thread *thread);
void take_vectors(struct thread *thread);
void load_vectors(struct thread *thread);
void inherit_context(struct thread *child, struct thread *parent);

static inline const u8 *vector_state(const struct thread *thread) {
    return thread->xsave;
}

static inline u32 vector_state_bytes(void) {
    return settings.xsave_bytes;
}

/* controls.c */
struct control_answer {
    long result;
    u64 output; /* for the address in the call's second argument */
    u8 output_bytes;
    bool changes_registers;
    bool sets_gs;
};
/* For arch_prctl, and those options of prctl that concern the processor. */
struct control_answer control_processor(struct thread *thread, long number, const u64 arguments[6]);
void adopt_instruction_traps(struct thread *thread);
void set_instruction_traps(struct thread *thread, bool enabled);

/* frames.c */
struct ucontext {
    u64 flags, link;
    struct alternate_stack stack;
    struct sigcontext machine;
    u64 mask;
};

static inline u64 context_pc(const struct ucontext *context) {
    return context->machine.rip;
}

static inline void set_context_pc(struct ucontext *context, u64 pc) {
    context->machine.rip = pc;
}

void capture_context(struct thread *thread, const struct ucontext *context);
u64 first_free_stack(const struct registers *registers);
u64 push_frame(struct thread *thread, u64 stack, const siginfo_t *info, u64 restorer, u64 *end);
struct ucontext *context_in_frame(u64 frame);
void begin_handler(struct thread *thread, u64 frame, u64 handler, int number);
bool pop_frame(struct thread *thread, struct ucontext *context);
NORETURN void unhook_thread(struct thread *thread);

/* program_gs.c. The second returns the base that it has replaced. The third is false unless an entry has faulted. */
struct thread *thread_of_signal(const struct ucontext *context);
u64 take_gs_from_program(struct thread *thread);
bool pass_gs_check(struct ucontext *context);

/* instructions.c */
enum emulation { NOT_EMULATED, EMULATED, EMULATED_FAULT, EMULATED_ILLEGAL };
struct instruction_event {
    u64 words[4 + COUNT_OF(((struct registers *)0)->general)]; /* of EVENT_INSTRUCTION */
    unsigned word_count;
    u64 written_address, written_bytes;
};
enum emulation emulate_instruction(struct thread *thread, const siginfo_t *fault, struct instruction_event *event);
bool emulate_unchanged_instruction(struct thread *thread, struct instruction_event *event);
void describe_changes(struct instruction_event *event, u8 kind, u8 length, const struct registers *before,
                      const struct registers *after);

/* decoding.c. The second looks only at bytes, and only for instructions that the processor would not trap. */
enum { LONGEST_INSTRUCTION_BYTES = 15 };
bool is_outside_instruction(u64 pc);
bool may_read_outside_world(u64 page);

/* hidden_steps.c. A step `is_done` if its trap has come, and not another signal first. */
enum hidden_step {
    HIDDEN_STEP_PLAIN,
    HIDDEN_STEP_PUSHES_FLAGS,
    HIDDEN_STEP_POPS_FLAGS,
    HIDDEN_STEP_TRAPS_ITSELF,
    HIDDEN_STEP_IMPOSSIBLE,
};
enum hidden_step begin_hidden_step(struct ucontext *context);
void end_hidden_step(struct ucontext *context, enum hidden_step manner, bool is_done);

/* plain_moves.c. As far as such instructions go on between these addresses, which must be executable. */
void execute_plain_moves(struct ucontext *context, u64 start, u64 end);

/* stepping.c */
u32 faulting_access(const struct ucontext *context); /* PROT_READ, PROT_WRITE or PROT_EXEC */
bool is_single_stepped(const struct registers *registers);
void begin_single_step(struct registers *registers);
void end_single_step(struct ucontext *context);

/* step_kinds.c. An impossible one would show the program that it is stepped, or enters the kernel. */
enum step_kind { STEP_PLAIN, STEP_ATOMIC, STEP_IMPOSSIBLE };
enum step_kind next_step_kind(u64 pc);

/* jumps.c */
bool follow_jump(struct registers *registers);

/* traps.c */
void miss_window(struct ucontext *context);
bool only_asks_kernel(const struct registers *registers); /* of a foreign call */
void make_foreign_call(struct registers *registers, struct instruction_event *event);

/* uprobes.c */
struct probe_hit {
    u64 trampoline;
    u64 first_pushed, last_pushed; /* bytes of the stack */
    bool is_return;
};
bool begin_probe_steps(struct ucontext *context, struct probe_hit *hit);
bool end_probe_steps(struct ucontext *context, u64 trampoline);
u64 popped_return_slot(const struct ucontext *context);
