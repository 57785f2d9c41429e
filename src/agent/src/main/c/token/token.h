/*
 * The run token. Only its holder runs program code, so the order of events fixes the order of all memory accesses in
 * a group, data races included.
 *
 * A thread lets go before any call that may block, and while others want to run also before one that only takes long.
 * If the call probably will not, it wakes nobody and takes the token
 * back afterwards; a wrong guess costs a waiter one timeout. A waiter that times out asks for attention, and the holder
 * yields at its next event, or is preempted. If the token does not move for a whole deadline, or waiting
 * costs more than its budget (core/delays.c), the waiter ends exactness. Everyone then runs free and is observed, until
 * the recorder gathers the group for a checkpoint.
 *
 * A process that cannot see what others change may run without the token, and the group stays exact (alone.c).
 *
 * Any process of the service can spoil the token. So what keeps this process safe is private: it shows which of its
 * threads run, has at most one holder, runs none past the recorder's gate, and after a deadline ignores the group.
 *
 * A new recording mode starts in modes.c, which decides how a thread may run. It gets a value of `enum run_mode` and
 * its setting in abi/private.h, is given up in release.c, and says in log_begin (log/log.h) whether it logs.
 */
#pragma once

#include "requests/requests.h"

/* acquire.c */
void acquire_token(struct thread *thread);
void rejoin(struct thread *thread); /* for a lone runner */
void yield_token(struct thread *thread);
void end_unknown_call(struct thread *thread);

/* alone.c */
bool go_alone(struct thread *thread);
void end_lone_run(struct thread *thread);
void end_rejoining(struct thread *thread); /* before it sleeps, or once it may run */

/* recall.c */
void await_lone_runners(struct thread *thread);
void open_shared_memory(struct thread *thread);
void expect_large_event(struct thread *thread, u64 bytes);
void heed_lone_runners(struct thread *thread);

/* deadlines.c */
struct token_wait {
    struct patience patience;
    u64 stuck_ns; /* since the token last moved */
    u64 total_ns;
};
bool is_recorder_in_the_way(const struct group *group);
void give_up_if_late(struct group *group, struct token_wait *wait, u64 slept_ns);

/* modes.c */
bool try_to_run(struct thread *thread, struct group *group);
bool is_behind_soloist(void);
void heed_soloist_until(u64 time_ns);
bool may_run_free(const struct group *group);
bool may_keep_token(const struct thread *thread); /* across a call that cannot block */
bool must_give_way(const struct thread *thread);
void begin_unknown_call(struct thread *thread);

/* release.c. The first does whichever of the others fits the thread's mode. */
enum release_style { RELEASE_QUIETLY, RELEASE_AND_WAKE };
void release_token(struct thread *thread, enum release_style style);
void free_token(struct group *group, enum release_style style);
void stop_running_free(struct thread *thread, struct group *group, enum activity next);

/* guests.c */
#define GUEST_UNBORN 0xffffffffU /* in place of its pid, until the clone has returned */
u64 word_for_kernel(struct thread *guest);
void watch_guest(struct thread *guest, u32 pid);
void bury_guest(struct thread *guest);
void look_after_guests(void);

/* solo.c */
bool begin_solo(struct thread *thread);
void await_other_threads(const struct thread *thread);
void end_solo(struct thread *thread);
void await_soloist(struct thread *thread);
