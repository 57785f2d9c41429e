/*
 * Asking the recorder for what cannot be done in here. Every wait ends, and the service then runs on observed.
 *
 * A new request needs no code in this folder. Name it in abi/mailbox.h and abi/exported.inc, call ask_recorder from the
 * folder whose job it serves, and answer it in dev.forensics.record.request.
 */
#pragma once

#include "core/core.h"

/* mailbox.c. ANSWER_NONE if the recorder is silent. An answer's value is left in thread->answer_value. */
enum answer ask_recorder(struct thread *thread, enum request request, u64 a, u64 b, u64 c);
/* Waits that long for a recorder that is there, however much has been waited before. */
enum answer insist_on_answer(struct thread *thread, u64 deadline_ns, enum request request, u64 a, u64 b);
void abandon_request(const struct thread *thread); /* for one that has been killed */
bool keeps_slot(u64 serial);

/* file_status.c. Only the identity and the kind of the file may be filled in. */
struct stat;
bool find_file_status(u32 descriptor, struct stat *status);

/* patience.c. A waiter adds to `waited_ns`, and asks before each sleep. */
#define RECORDER_POLL_NS (2 * MILLISECOND_NS)
struct patience {
    u64 waited_ns;
    enum request request; /* zero for a wait without one */
    u64 deadline_ns;      /* the waiter's own, or zero for what the service can afford */

    bool has_begun, insists, is_late;
    u32 progress, steps, late_spells;
    u64 heartbeat, heartbeat_seen_ns, step_seen_ns;
    u64 judged_ns, late_ns; /* parts of `waited_ns` */
    u64 allowed_ns;
};
bool keeps_waiting_for_recorder(struct patience *patience);
bool is_recorder_away(void);

/* stalls.c */
u64 stall_allowance_ns(void);
bool is_recorder_slow(void);
void enter_wait(u64 waited_ns, bool was_late);
void overdraw_stalls(bool is_lapse);
