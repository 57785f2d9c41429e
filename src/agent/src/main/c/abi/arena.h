/*
 * The arena: memory shared by the recorder and every process of one service. It lists processes and groups, and holds
 * each group's token and order. It holds no input, no request and no answer.
 *
 * Any process can overwrite it, so it holds no pointers, every index is masked before use, and nothing in it can make
 * another process do more than wait until a deadline.
 */
#pragma once

#include "abi/chaos.h"
#include "abi/events.h"
#include "abi/parallel.h"

#define ARENA_MAGIC 0x414e455241524f46

enum {
    AGENT_VERSION = 2,
    MAX_GROUPS = 1024,
    MAX_PROCESSES = 2048,
    WATCHED_BITS = 65536,
    WAIT_BUCKETS = 8,
    COUNTED_CALLS = 512,
};

enum group_state {
    GROUP_UNUSED = 0,
    GROUP_EXACT = 1,
    GROUP_OBSERVED = 2,  /* threads run without the token, and each logs for itself */
    GROUP_GATHERING = 3, /* threads that ran free stop for a checkpoint */
};

enum observe_reason {
    REASON_BUFFER_FULL = 1,
    REASON_RECORDER_SILENT,
    REASON_TOKEN_STUCK,
    REASON_UNSUPPORTED,
    REASON_TOKEN_BUDGET,
    REASON_FORKED,
    REASON_ASYNCHRONOUS_IO,
};
/* A second of delay in each second. */
enum { WHOLE_BUDGET = 1 << 16 };
enum attention { ATTENTION_WAITER = 1, ATTENTION_RECORDER = 2 };

/* Otherwise the token holds its owner's process slot plus one. */
enum { TOKEN_FREE = 0, TOKEN_RECORDER = 0x7fffffff };

/* Processes that share writable memory: one token, one event stream. */
struct group {
    u32 state;
    u32 token;
    u32 waiters;
    u32 attention;
    u32 turn; /* the futex that waiters sleep on */
    u32 handovers;
    u32 holder_awaits_room;
    u32 reason;  /* for which an agent last left exactness, at `left_exact_ns` */
    u32 slices;  /* the number of the latest one */
    u32 unlocks; /* the futex that waiters for a priority-inheritance lock sleep on */
    u64 last_thread;
    u32 last_thread_at_call; /* it let go inside a call that the stream does not show yet */
    u32 segment;
    u64 last_time_stamp;
    u64 last_time_us;
    u64 serial;
    u64 clocks[CLOCK_SLOTS];
    u64 left_exact_ns;
    u32 starts;     /* counts its checkpoints */
    u32 courtesies; /* for so many more calls the holder lets go, since a thread has lately had to wait */
    /* See core/delays.c. */
    u64 charged_until_ns __attribute__((aligned(64)));
    u64 delay_ns, debt_ns, debt_at_ns;
    struct parallel parallel;
} __attribute__((aligned(64)));

enum process_state { PROCESS_UNUSED, PROCESS_CLAIMED, PROCESS_FORKING, PROCESS_LIVE, PROCESS_ENDED };

struct process {
    u32 state;
    u32 group;
    u32 pid; /* as the process sees it */
    u32 parent;
    u32 shares_memory;
    u32 end_kind;
    u32 end_code;
    u32 end_tid; /* without an `end_kind`: the thread has gone into an exec that the recorder does not follow */
    u32 has_logged_end;
    u32 has_exact_end; /* the stream leads up to it */
    u64 end_pc;
    u64 end_after_stop_ns; /* since it handled SIGTERM; zero if it did not, or has caught a crash */
    u64 serial;
    u64 events;
    u64 trapped_calls;
    u64 lost_events; /* observed ones that the recorder will never get */
    u32 started_by_checkpoint;
    u32 runs_alone;
    u32 counts_as_lone; /* among its group's lone runners, which it does until it has rejoined */
    u32 posted_ticket;  /* tells the recorder to look into the mailbox, and is the futex for its answer */
    u32 has_held_robust_lock;
} __attribute__((aligned(64)));

/* How long the service has lately waited for a recorder that was late. See requests/stalls.c. */
struct stalls {
    u64 debt_ns, settled_at_ns, entered_until_ns;
    u64 lapses_at_ns[2]; /* the latest times at which it was overdrawn because the recorder did not run */
    u32 is_overdrawn;
    u32 slow_findings;
};

struct arena {
    u64 magic;
    u32 version;
    u32 doorbell;
    u32 recorder_sleeps;
    u32 process_limit; /* one more than the highest slot ever claimed */
    u32 unlisted_processes;
    u32 unseen_execs;
    u64 heartbeat;        /* a counter, because a service may have a clock of its own */
    u64 silent_heartbeat; /* the heartbeat, plus one, at which it was seen to have stopped */
    u64 next_serial;
    u32 filled_blocks;                         /* in all event buffers, since the recorder last drained them */
    u32 budgeted_blocks;                       /* that observed threads hold beyond their own */
    u32 delay_budget;                          /* zero: no delay ends exactness */
    u32 presence __attribute__((aligned(64))); /* a futex on which the recorder has a thread, unless stopped or dead */
    u32 pulse;                                 /* a futex: waking it asks for a heartbeat */
    u32 progress;                              /* counts while the thread that answers gets to run */
    u32 steps;                                 /* counts its turns, answers and injections */
    struct stalls stalls;
    u64 output_sequence __attribute__((aligned(64)));
    u64 wait_ns;
    u64 waits[WAIT_BUCKETS]; /* up to 4 us, then four times as long for each */
    u32 watched_generation __attribute__((aligned(64)));
    u32 may_mix_modes;            /* one group may be exact while another is observed */
    u8 watched[WATCHED_BITS / 8]; /* inode numbers of mapped data files, modulo the size */
    u32 unknown_calls[COUNTED_CALLS];
    struct chaos_account chaos;
    struct process processes[MAX_PROCESSES];
    struct group groups[MAX_GROUPS];
} __attribute__((aligned(PAGE_BYTES)));
