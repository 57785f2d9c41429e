/*
 * The recording agent: freestanding code inside the recorded process.
 *
 * A thread comes in through a system call, a vDSO function or a signal, with the program's registers stored in its
 * block. The agent does the work, logs what replay cannot work out by itself, and settles whatever waited for an
 * event (signals, other threads, the recorder) before the program goes on. It has its own stacks, no libc, no open
 * descriptors, and is compiled without vector registers.
 */
#pragma once

#include "abi/private.h"
#include "x86/kernel.h"

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_ACQUIRE)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELEASE)
#define ADD(place, value) __atomic_add_fetch(&(place), value, __ATOMIC_SEQ_CST)
#define SWAP_IF(place, expected, value) __sync_bool_compare_and_swap(&(place), expected, value)

#define MICROSECOND_NS 1000L
#define MILLISECOND_NS 1000000L
#define SECOND_NS 1000000000L

extern struct agent_data agent_data __attribute__((visibility("hidden")));
#define local (agent_data.local)
#define settings (agent_data.settings)
#define arena (*(struct arena *)ARENA_START)

/* A process for which the arena had no room, or that has overwritten it, has private slots and a gap for good. */
enum { NO_SLOT = MAX_PROCESSES };
extern struct process unlisted_process __attribute__((visibility("hidden")));
extern struct group unlisted_group __attribute__((visibility("hidden")));

static inline struct process *this_process(void) {
    u32 slot = LOAD(local.slot);
    return slot < NO_SLOT ? &arena.processes[slot] : &unlisted_process;
}

static inline struct group *this_group(void) {
    return local.slot < NO_SLOT ? &arena.groups[LOAD(this_process()->group) % MAX_GROUPS] : &unlisted_group;
}

static inline struct thread *thread_block(u32 index) {
    return (struct thread *)(THREADS_START + (u64)index * THREAD_BLOCK_BYTES);
}

static inline struct thread *this_thread(void) {
    struct thread *thread;
    __asm__ volatile("rdgsbase %0" : "=r"(thread));
    return thread;
}

static inline u64 large_scratch_of(u32 index) {
    return AGENT_START + (u64)index * LARGE_SCRATCH_BYTES;
}

static inline void spin_lock(u32 *lock) {
    while (!SWAP_IF(*lock, 0, 1)) {
        kernel(sched_yield);
    }
}

static inline u32 own_pid(void) {
    return (u32)kernel(getpid);
}

static inline bool read_program(void *to, u64 from, u64 bytes) {
    return guarded_copy(to, (const void *)from, bytes) == 0;
}

static inline bool write_program(u64 to, const void *from, u64 bytes) {
    return guarded_copy((void *)to, from, bytes) == 0;
}

/* The call in progress. The arguments are those that the kernel gets; the program's stay in its registers. */
struct call {
    long number;
    const struct call_row *row;
    u64 arguments[6];
    long result;
    bool changes_mapped_file;
    bool may_write_remote_memory;
    u8 stream; /* 1 or 2 if it writes to the service's stdout or stderr */
    u64 output_sequence;
};

/* entry.S */

long spawn_task(long number, const u64 arguments[6], struct thread *child);
NORETURN void resume_registers(const struct registers *registers);
NORETURN void unhook_thread(struct thread *thread);
NORETURN void return_through_frame(void *context);
void signal_restorer(void);

/* calls.c */
void finish_call(struct thread *thread, struct call *call, long result);
void restart_call(struct thread *thread);
void finish_with_output(struct thread *thread, struct call *call, u64 address, const void *value, u64 bytes);
void make_call(struct thread *thread, struct call *call);
static inline long pass_to_kernel(const struct call *call) {
    const u64 *a = call->arguments;
    return raw_call(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* context.c */
void save_context(struct thread *thread);
void take_vectors(struct thread *thread);
void load_vectors(struct thread *thread);
void settle(struct thread *thread);
NORETURN void resume_program(struct thread *thread);

/* token.c */
enum release_style { RELEASE_QUIETLY, RELEASE_AND_WAKE };
void acquire_token(struct thread *thread);
void release_token(struct thread *thread, enum release_style style);
void yield_token(struct thread *thread);
bool may_run_free(const struct group *group);
void declare_gap(struct group *group, enum gap_cause cause);

/* requests.c */
struct patience {
    u64 waited_ns, heartbeat, heartbeat_seen_ns;
};
bool keeps_waiting_for_recorder(struct patience *patience, u64 deadline_ns);
bool sleep_on(u32 *word, u32 expected, u64 timeout_ns);
u64 time_slept(u64 elapsed_ns, u64 timeout_ns, bool was_woken);
void wake_sleepers(u32 *word, int count);
void ring_doorbell(void);
enum answer ask_recorder(struct thread *thread, enum request request, u64 a, u64 b, u64 c);

/* introduction.c */
void introduce_process(struct thread *thread);
void begin_fork(void);
void end_fork(bool is_child);

/* clocks.c */
u64 monotonic_ns(struct thread *thread);
u64 time_stamp(struct thread *thread);
void read_clock(struct thread *thread, struct call *call);

/* descriptors.c */
void inspect_descriptor(struct thread *thread, struct call *call);
void note_ordinary_file(const struct call *call);
bool descriptor_blocked_before(const struct call *call);
void forget_closing_descriptor(const struct thread *thread, const struct call *call);
void note_descriptor_use(struct thread *thread, const struct call *call, bool was_slow);

/* memory.c */
void change_memory(struct thread *thread, struct call *call);

/* remote_writes.c */
bool write_remote_memory(struct thread *thread, struct call *call);

/* futex.c */
void special_futex(struct thread *thread, struct call *call);
void release_robust_futexes(struct thread *thread, u32 tid);

/* threads.c */
void hook_thread(struct thread *thread);
NORETURN void run_new_thread(struct thread *thread);
void announce_thread(struct thread *thread);
void withdraw_thread(struct thread *thread);
void exit_thread(struct thread *thread, struct call *call);

/* clone.c */
struct clone_request {
    u64 flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid, set_tid_size, cgroup;
};
void clone_task(struct thread *thread, struct call *call);
long submit_clone(struct call *call, struct clone_request *request, struct thread *child);
void adopt_clone_request(struct thread *child, const struct clone_request *request);
void clear_handlers(struct thread *thread);
void expect_clone_outputs(struct thread *thread, const struct clone_request *request);
void share_memory_with_child(struct thread *thread, struct call *call, struct clone_request *request);
void fork_process(struct thread *thread, struct call *call, struct clone_request *request);

/* process_end.c */
void end_process(struct thread *thread, enum end_kind kind, u32 code, bool is_crash);
void exit_process(struct thread *thread, struct call *call);

/* exec.c */
void exec_program(struct thread *thread, struct call *call);

/* startup.c */
void refuse_call(struct thread *thread, struct call *call);

/* leave.c */
void leave_before_call(struct thread *thread, struct call *call, enum leave_reason reason);
NORETURN void leave_agent(struct thread *thread);

/* instructions.c */
void set_instruction_traps(struct thread *thread, bool enabled);
void control_tsc(struct thread *thread, struct call *call);
enum emulation { NOT_EMULATED, EMULATED, EMULATED_FAULT };
enum emulation emulate_instruction(struct thread *thread);

/* preempt.c */
void start_ticks(struct thread *thread);
bool tick_needs_context(struct thread *thread);
NORETURN void on_tick(struct thread *thread);
NORETURN void preempt(struct thread *thread);

/* rewriting.c */
void note_trapped_call(struct thread *thread);
