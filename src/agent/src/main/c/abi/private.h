/* The recording agent's private memory. The recorder reads and writes parts of it from outside. */
#pragma once

#include "abi/arena.h"
#include "abi/buffer.h"
#include "abi/call_table.h"
#include "abi/filters.h"
#include "abi/inspection.h"
#include "abi/mailbox.h"
#include "abi/observed.h"
#include "abi/rings.h"

enum { MAX_CPUID_MASKS = 16, XSAVE_COMPONENTS = 32, MAX_XSAVE_BYTES = 4096, MAX_TRAMPOLINE_AREAS = 64 };
enum { SIGNAL_COUNT = 64, SIGINFO_BYTES = 128, RESERVED_SIGNAL_COUNT = 7, MAX_PIECES = 400 };
enum { LAST_WORDS_BYTES = 8192 };

enum { MAX_REPLACED_RETURNS = 64, MAX_PROBED_LINES = 64 };
enum { MAX_PATCHED_PAGES = 1024, MAX_KNOWN_MAPPINGS = 128, MAX_KNOWN_MAPPING_BYTES = 220 };
enum { VSYSCALL_COUNT = 3 };
enum vdso_function { VDSO_CLOCK_GETTIME, VDSO_GETTIMEOFDAY, VDSO_TIME, VDSO_GETCPU, VDSO_CLOCK_GETRES, VDSO_COUNT };

/* Clears feature bits from what CPUID tells the program. A subleaf of -1 matches all. */
struct cpuid_mask {
    u32 leaf, subleaf, hidden[4];
};

struct file_identity {
    u64 device, inode;
};

/* Whatever the recorder decides for a whole service. */
struct settings {
    u64 deadline_ns;        /* for the recorder while its heartbeat goes on, and for a token that does not move */
    u64 silence_ns;         /* without a heartbeat */
    u32 waits_for_recorder; /* past the deadline, while the heartbeat goes on */
    u32 sums_waits;         /* the deadline also holds for waits in a row */
    u32 block_count;
    u32 rewrite_after_traps; /* 0: never */
    u32 tracks_writes;
    u32 only_observes; /* the process sees the real kernel and CPU, and so can never be exact */
    u32 has_cpuid_faulting;
    u32 traps_generated_code;
    u32 keeps_socket_calls; /* as the program makes them, since a seccomp filter tells them apart */
    u32 has_xsaveopt;
    u32 xsave_bytes;
    u64 xsave_mask;
    u64 enabled_components;
    u64 hidden_components;
    u32 component_offsets[XSAVE_COMPONENTS];
    u32 component_sizes[XSAVE_COMPONENTS];
    struct cpuid_mask cpuid_masks[MAX_CPUID_MASKS];
    struct call_row rows[MAX_ROWS];
    struct chaos_settings chaos;
};

struct signal_action {
    u64 handler, flags, restorer, mask;
};

/* RLIMIT_DATA and RLIMIT_AS, in that order. The allowance is what the agent may add to a hard limit. */
enum { PADDED_LIMITS = 2, LIMIT_ALLOWANCE = 256 << 20 };
struct limit {
    u64 soft, hard;
};
struct padded_limit {
    struct limit program, real;
};

/* This process. A forked child starts with a copy. */
struct local {
    u32 may_start; /* the recorder's last write of an injection */
    u32 slot;
    u32 thread_limit; /* blocks mapped */
    u32 live_threads;
    u32 checkpoint_at_exit;
    u32 uses_fork_advice;
    u32 has_unscanned_code;
    u32 has_program_gs; /* some thread has had one, so the process is observed */
    u32 has_guard_regions;
    u32 asynchronous_users; /* see async/async.h */
    u32 lasting_reason;     /* for the recorder: why it was injected only to be observed */
    u32 has_left;
    u32 must_leave;                  /* not in the arena: leaving while the code is still rewritten would be fatal */
    struct file_identity streams[2]; /* the service's stdout and stderr */
    u64 vdso[VDSO_COUNT];
    u64 vsyscall_stand_ins[VSYSCALL_COUNT]; /* the entries of the vDSO, once some code needs them */
    u64 trampoline_areas[MAX_TRAMPOLINE_AREAS];
    u64 native_vdso, native_vdso_bytes; /* until its entries are rewritten */
    u32 handlers_installed;
    u32 wants_tracker;
    u32 has_buffer;
    u32 locks_future; /* mlockall has been called with MCL_FUTURE */
    struct padded_limit limits[PADDED_LIMITS];
    u32 gate_is_closed;     /* by the recorder: no thread may begin to run */
    u32 gate_is_forced;     /* by a thread that has waited too long: all run free, whatever the group says */
    u32 code_is_changing;   /* the recorder is writing to code, so no wait may end before its deadline */
    u64 final_extension_ns; /* zero until the recorder takes on the last checkpoint; grows while it copies */
    /* While a checkpoint relies on page tables to tell what is written to shared memory (see sharing.c). */
    u64 watched_shared_start, watched_shared_end;
    u32 watches_shared_files, has_lost_shared_writes;
    u32 reported_inode; /* its low half, while the holder's report of a write may be waiting for the mailbox */
    struct mailbox mailbox;
    u32 last_words_end;
    u8 last_words[LAST_WORDS_BYTES];          /* a ring */
    u32 runners __attribute__((aligned(64))); /* the token's holder, and threads that have yet to wait for it */
    u32 has_unlisted_patches, patched_page_count;
    u64 patched_pages[MAX_PATCHED_PAGES]; /* zero: a free place */
    /* The recorder has no use for the rest. */
    u32 leaves_alone;
    u32 mailbox_lock __attribute__((aligned(64)));
    u32 mailbox_waiters;
    u32 had_rseq; /* when it was attached */
    u32 is_dying;
    u32 is_leaving;
    u32 threads_at_exit_door;
    u32 is_init;
    u32 has_unshared;     /* so its children may be in another pid namespace */
    u32 soloist;          /* the thread that execs while the others would run free */
    u32 has_caught_crash; /* a handler has run for a signal that would have dumped core */
    u32 block_lock;
    u32 limits_lock;
    u32 buffer_lock;
    u32 seam_lock;
    u64 asked_to_stop_ns;    /* when a handler last ran for SIGTERM */
    u64 observed_generation; /* of the buffer, when an observed thread last took a block */
    u64 buffer_bytes;        /* mapped */
    u32 watched_guests;
    u32 preempt_rest_ticks;
    u64 silent_heartbeat; /* the heartbeat, plus one, at which the recorder last failed to answer */
    u64 program_break;
    u64 return_trampoline; /* the kernel's, once a return probe has been hit */
    struct signal_action actions[SIGNAL_COUNT];
};

enum { MAX_TRACKED_BOUNDS = 4096 };

/* The start and end of each stretch of anonymous memory whose writes are tracked, in ascending order. */
struct tracked_ranges {
    u32 count;
    u64 bounds[MAX_TRACKED_BOUNDS];
    /* Each side sets its word and then reads the other's, so nothing is tracked anew half-way through a call. */
    u32 mapping_calls, is_growing;
};

/* A file as it is now, and how it is being mapped. */
struct mapping_key {
    u64 device, inode, size, modified_ns, changed_ns;
    u64 bytes, offset;
    u32 type, protection;
};

struct known_mapping {
    struct mapping_key key;
    u32 event_bytes;
    u8 event[MAX_KNOWN_MAPPING_BYTES]; /* the part after the address */
};

/* Mappings that the agent logs by itself (see memory/known_files.c). The recorder fills the list at an exec. */
struct known_mappings {
    struct known_mapping asked; /* with REQUEST_MAPPED: the agent's key, or zeros, and the recorder's event */
    /* These change whenever the recorder may have dropped a copy, or a file may have become shared memory. */
    u64 group_serial;
    u32 group_starts, watched_generation;
    u32 count;
    struct known_mapping list[MAX_KNOWN_MAPPINGS];
};

/* At the start of the data segment. */
struct agent_data {
    u64 version;
    struct local local;
    struct settings settings;
    struct tracked_ranges tracked;
    struct inspection inspection;
    struct views shared_views;
    struct rings asynchronous;
    struct known_mappings known_mappings;
    struct filters filters;
};

enum run_mode { MODE_PARKED = 0, MODE_HOLDER, MODE_FREE, MODE_ALONE };
/* What the recorder must know of a thread in order to bring its process to rest. */
enum activity {
    ACTIVITY_NONE = 0,
    ACTIVITY_RUNS_FREE,
    ACTIVITY_PARKED_IN_UNKNOWN_CALL, /* which may write anywhere, so its group cannot become exact */
    ACTIVITY_HOLDS_IN_UNKNOWN_CALL,  /* the same, and it is still among the runners */
    ACTIVITY_KEEPS_PAGES_CLOSED,     /* it runs alone, or has just done so */
};
enum vector_place { VECTORS_IN_CPU = 0, VECTORS_COPIED, VECTORS_IN_BLOCK };

/* A stretch of the program's memory that a call may write, and the scratch copy that the kernel gets instead. */
struct piece {
    u64 address; /* of the iovec array, if `vector_count` is set */
    u8 *copy;
    u64 capacity;
    const u32 *length; /* null: the call's result gives the length, or the whole piece is written */
    u32 vector_count;
    u16 result_unit, result_extra;
    u8 source;        /* the argument that holds the address */
    u8 needed_result; /* in a batch of messages, the one that this belongs to */
    bool also_on_failure, ignores_fault;
};

struct alternate_stack {
    u64 base;
    u32 flags, padding;
    u64 size;
};

/* How a call ends that an attach or a detach has cut short, if a handler runs before the thread is back in it. */
struct cut_call {
    u64 pc; /* zero: there is none */
    u64 stack;
    u64 result;
    u32 heeds_restart_flag;
};

/* The log blocks that a thread owns in one generation of the buffer. */
struct observed_log {
    u64 generation;
    u32 block_count, block, published;
};

/* A thread's latest wait for the token. `ended_ns` is set until the thread next blocks or waits. */
struct token_delay {
    u64 began_ns, charged_ns, ended_ns, spun_ns;
};

/* What has brought a thread from the program into the agent. */
enum run_end { RUN_ENDS_AT_CALL = 0, RUN_ENDS_AT_TOUCH, RUN_ENDS_AT_STEP, RUN_ENDS_AT_TICK };

/* A lone runner's access to a page that is closed to it. */
struct touch {
    u64 address, pc;
    bool is_write;
};

struct thread {
    struct registers registers; /* the program's */
    struct thread *self;
    u64 stack_top;
    u64 mask; /* the signals that the program believes are blocked */
    volatile u32 interrupted;
    u32 tid;
    u32 filter;     /* its latest seccomp filter, or zero */
    u32 is_visible; /* the event stream knows it, so checkpoints include it */
    u32 is_at_call; /* its registers are those at the entry of a system call */
    u32 occupied;   /* the kernel clears it when the thread is gone */
    u32 rseq_bytes;
    u64 rseq_address;
    u32 rseq_signature;
    u32 index;
    u32 activity;
    u32 observed_events;

    u8 mode;
    u8 vectors;
    volatile u8 dispatch_selector;
    bool was_trapped;
    volatile bool mask_is_stale;
    bool restores_mask;
    volatile bool had_needless_signal;
    bool is_guest; /* shares the memory of this process but is another one, as after vfork */
    bool is_vfork_child;
    bool clears_handlers;
    bool is_at_exit_door;
    bool traps_unscanned_code;
    bool program_traps_tsc;
    bool is_preempt_prepared;
    u8 failed_spins, spins_to_skip;
    bool is_in_special_call;
    bool is_rejoining; /* after a lone run, with its pages still closed */
    bool had_company;  /* another process had work while this one ran or waited */
    bool is_stepping;  /* over the instruction of `touch`, or for chaos */
    u8 last_run_end;
    u64 run_began_ns; /* zero unless its group's runs are being timed */
    struct touch touch;
    struct group *group;
    u64 identity;
    u8 *log_cursor, *log_limit;
    u64 entries, entries_at_tick;
    struct token_delay token_delay;
    struct cut_call cut_call;
    u32 probed_line_count, replaced_return_count;
    u64 probe_trampoline; /* that it is being stepped through */
    u32 quiet_ticks;
    int timer;
    int signal_timers[SIGNAL_COUNT]; /* plus one (see signals/sending.c) */
    volatile bool expects_seccomp_trap;

    u64 answer_value;
    u32 ring_moves, context_moves; /* as of its last fault, and its last call on an AIO context */
    u64 mask_to_restore;
    u64 clear_tid_address, set_tid_address;
    u64 robust_list;             /* zero until the kernel has been asked; see token/release.c */
    u32 watched_pid, has_memory; /* of a guest (see token/guests.c) */
    volatile bool had_thread_id;
    u64 step_return, step_origin;
    struct inspected_step inspected_step;
    u64 program_gs;           /* see x86/program_gs.c */
    volatile u32 agent_fault; /* the signal with which a guarded routine has last failed */
    volatile u32 is_peeking;  /* a read that meets a closed page is to fail, and leave it closed */
    struct signal_action *actions;
    struct alternate_stack alternate_stack;
    u64 fault_error, fault_number, fault_address;
    volatile u32 held_signal;
    volatile u32 deferred_signals;
    u8 held_info[SIGINFO_BYTES] __attribute__((aligned(8)));

    u64 claimed_room; /* under the limits, for what the agent is about to map */
    u64 scratch_used, large_scratch_used, large_scratch_mapped;
    u32 piece_count;
    bool writes_in_place;
    bool has_bad_pointer;
    u8 log_sink[64];
    struct chaos_thread chaos;

    u8 xsave[MAX_XSAVE_BYTES] __attribute__((aligned(64)));
    struct observed_log observed_log; /* goes to the block's next thread */
    struct piece pieces[MAX_PIECES];
    u8 deferred_info[RESERVED_SIGNAL_COUNT][SIGINFO_BYTES] __attribute__((aligned(8)));
    struct signal_action own_actions[SIGNAL_COUNT];
    u64 probed_lines[MAX_PROBED_LINES]; /* of the stack, on which a trampoline has pushed since the last event */
    u64 replaced_returns[MAX_REPLACED_RETURNS]; /* where the last checkpoint found return addresses replaced */
};
/* When a block is used again, the rest is written before it is read. */
#define THREAD_CLEARED_BYTES offsetof(struct thread, xsave)
_Static_assert(offsetof(struct thread, self) == THREAD_SELF, "layout.h");
_Static_assert(offsetof(struct thread, stack_top) == THREAD_STACK, "layout.h");
_Static_assert(offsetof(struct thread, mask) == THREAD_MASK, "layout.h");
_Static_assert(offsetof(struct thread, interrupted) == THREAD_INTERRUPTED, "layout.h");
_Static_assert(offsetof(struct thread, filter) == THREAD_FILTER, "layout.h");
_Static_assert(sizeof(struct thread) <= THREAD_STACK_TOP / 2, "the agent's stack shares the space");
