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
void abandon_request(const struct thread *thread); /* for one that has been killed */
bool keeps_slot(u64 serial);

/* patience.c */
struct patience {
    u64 waited_ns, heartbeat, heartbeat_seen_ns;
};
bool keeps_waiting_for_recorder(struct patience *patience, u64 deadline_ns);
