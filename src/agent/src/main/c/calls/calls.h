/*
 * The parts of recording one system call. Before it, its outputs are pointed at scratch space and its descriptor is
 * looked at. After it, the outputs go to the program and into its event. Here too are the calls that need no more than
 * that: clock reads and futexes. The order of the steps is in entry/.
 */
#pragma once

#include "core/core.h"

/* For a call whose arguments a seccomp filter may look at, or that it does not simply allow. */
struct filtering {
    u32 verdict;
    bool is_referred;         /* the kernel must give that verdict itself, which may take any time */
    bool needs_own_arguments; /* the call has not been made, since the agent's would get another verdict */
};

/* The call in progress. The arguments are those that the kernel gets; the program's stay in its registers. */
struct call {
    long number;
    const struct call_row *row;
    u64 arguments[6];
    long result;
    bool keeps_token; /* it cannot block, so the kernel may write in place */
    bool changes_mapped_file;
    bool may_write_remote_memory;
    u8 stream; /* 1 or 2 if it writes to the service's stdout or stderr */
    bool reads_clock;
    struct filtering *filtering; /* mostly null */
    u64 output_sequence;
    u64 began_ns; /* zero unless the thread ran free then */
};

static inline bool is_referred(const struct call *call) {
    return UNLIKELY(call->filtering) && call->filtering->is_referred;
}

static inline long pass_to_kernel(const struct call *call) {
    const u64 *a = call->arguments;
    return raw_call(call->number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

struct mmsghdr {
    struct msghdr header;
    u32 length;
};

enum { MAX_VECTORS = 1024 };

/* results.c */
void finish_call(struct thread *thread, struct call *call, long result);
void finish_rare_call(struct thread *thread, struct call *call, long result); /* the same, out of line */
bool has_aftermath(const struct call *call);                                  /* which only finish_call sees to */
void finish_with_output(struct thread *thread, struct call *call, u64 address, const void *value, u64 bytes);
void restart_call(struct thread *thread);

/* scratch.c */
void reset_scratch(struct thread *thread);
void *allocate_scratch(struct thread *thread, u64 bytes, u64 alignment);
void *allocate_scratch_before_hole(struct thread *thread, u64 bytes);
void drop_large_scratch(struct thread *thread);

/* redirect.c */
void redirect_outputs(struct thread *thread, struct call *call);
void redirect_fixed(struct thread *thread, u64 *pointer, u64 bytes);
void add_piece_in_place(struct thread *thread, u64 address, u64 bytes);

/* in_place.c */
u32 room_for_name(const struct call *call); /* before the call */
void find_outputs_in_place(struct thread *thread, const struct call *call, long result, u32 name_room);

/* writable.c */
u64 writable_bytes(u64 address, u64 bytes);
void note_writable_file(void);
void forget_writable(u64 address, u64 bytes);

/* copy_back.c */
void copy_outputs_back(struct thread *thread, struct call *call);

/* effects.c. False if the group's stream has not got it. */
bool log_call(struct thread *thread, const struct call *call);
/* Short ways to the same event, which also give the program its result. If they fail, finish_call is still to come. */
bool log_bare_call(struct thread *thread, const struct call *call, long result);
bool log_receipt(struct thread *thread, const struct call *call, long bytes);
bool log_sending(struct thread *thread, const struct call *call, long bytes, const struct iovec *vectors);

/* quick_sockets.c */
bool use_quick_socket(struct thread *thread, struct call *call); /* false if the call is still to be made */
void note_socket_use(const struct thread *thread, const struct call *call);
void forget_closed_sockets(const struct call *call);

/* observed_calls.c */
void observe_call(struct thread *thread, const struct call *call, enum observed_kind kind);

/* descriptors.c */
void inspect_descriptor(struct thread *thread, struct call *call);
void note_ordinary_file(const struct call *call);
bool descriptor_blocked_before(const struct call *call);
void forget_closing_descriptor(const struct thread *thread, const struct call *call);
void note_descriptor_use(struct thread *thread, const struct call *call, bool was_slow);

/* last_words.c */
void keep_last_words(const struct thread *thread, const struct call *call);

/* output.c */
void copy_output(struct thread *thread, const struct call *call, u32 stream);

/* clocks.c */
bool read_common_clock(struct thread *thread); /* false if it takes read_clock */
void read_clock(struct thread *thread, struct call *call);

/* futex.c */
void special_futex(struct thread *thread, struct call *call);

static inline bool is_writable_word(u64 address) {
    return address % sizeof(u32) == 0 && guarded_exchange((u32 *)address, 0, 0) != GUARD_FAULTED;
}

/* priority_locks.c */
void lock_with_priority(struct thread *thread, struct call *call);
void announce_unlock(struct thread *thread, u64 address);
