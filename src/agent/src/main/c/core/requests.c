/* Asking the recorder for what cannot be done in here. Every wait ends, and the service then runs on unrecorded. */
#include "core/agent.h"
#include <linux/futex.h>
#include <linux/time_types.h>

#define POLL_NS (10 * MILLISECOND_NS)
#define LONGEST_DELAY_NS (50 * MILLISECOND_NS)
#define HEARTBEAT_PATIENCE_NS (5 * SECOND_NS)
/* A crashed process has nothing left to serve, so it can wait longer for its last checkpoint. */
#define FINAL_DEADLINE_NS (3 * SECOND_NS)

/* False after a timeout. */
RARE bool sleep_on(u32 *word, u32 expected, u64 timeout_ns) {
    struct __kernel_timespec timeout = {(long)timeout_ns / SECOND_NS, (long)timeout_ns % SECOND_NS};
    return kernel(futex, word, FUTEX_WAIT, expected, &timeout) != -ETIMEDOUT;
}

/*
 * A busy machine's delays count towards a deadline, but not the time for which a process was stopped. Being woken
 * counts too, so that no stream of wake-ups can make a wait endless.
 */
u64 time_slept(u64 elapsed_ns, u64 timeout_ns, bool was_woken) {
    u64 least_ns = was_woken ? MICROSECOND_NS : timeout_ns;
    return elapsed_ns < least_ns ? least_ns : MIN(elapsed_ns, timeout_ns + LONGEST_DELAY_NS);
}

void wake_sleepers(u32 *word, int count) {
    kernel(futex, word, FUTEX_WAKE, count);
}

RARE void ring_doorbell(void) {
    ADD(arena.doorbell, 1);
    if (LOAD(arena.recorder_sleeps)) {
        wake_sleepers(&arena.doorbell, 1);
    }
}

bool keeps_waiting_for_recorder(struct patience *patience, u64 deadline_ns) {
    u64 heartbeat = LOAD(arena.heartbeat);
    if (heartbeat != patience->heartbeat) {
        patience->heartbeat = heartbeat;
        patience->heartbeat_seen_ns = patience->waited_ns;
    }
    u64 silent_ns = patience->waited_ns - patience->heartbeat_seen_ns;
    bool is_silent = silent_ns > (settings.waits_for_recorder ? HEARTBEAT_PATIENCE_NS : settings.deadline_ns);
    if (local.silent_heartbeat == heartbeat + 1 || LOAD(arena.silent_heartbeat) == heartbeat + 1) {
        return false;
    }
    if (is_silent || (!settings.waits_for_recorder && patience->waited_ns > deadline_ns)) {
        /* Until the heartbeat moves again, nobody in this process or its children waits for it. */
        local.silent_heartbeat = heartbeat + 1;
        /* Otherwise each child of a parent that never asks would have to find out for itself. */
        if (silent_ns > settings.deadline_ns / 2) {
            STORE(arena.silent_heartbeat, heartbeat + 1);
        }
        return false;
    }
    return true;
}

static bool wait_in_mailbox(struct thread *thread, u32 *word, u32 seen, struct patience *patience, u64 deadline_ns) {
    if (!keeps_waiting_for_recorder(patience, deadline_ns)) {
        return false;
    }
    u64 before_ns = monotonic_ns(thread);
    bool was_woken = sleep_on(word, seen, POLL_NS);
    patience->waited_ns += time_slept(monotonic_ns(thread) - before_ns, POLL_NS, was_woken);
    return true;
}

static enum answer exchange(struct thread *thread, enum request request, const u64 arguments[3]) {
    static u32 tickets;
    struct mailbox *mailbox = &local.mailbox;
    u32 *posted = &this_process()->posted_ticket;
    struct patience patience = {0};
    u64 deadline_ns = request == REQUEST_FINAL_CHECKPOINT ? FINAL_DEADLINE_NS : settings.deadline_ns;
    while (!SWAP_IF(local.mailbox_lock, 0, 1)) {
        if (!wait_in_mailbox(thread, &local.mailbox_lock, 1, &patience, deadline_ns)) {
            return ANSWER_NONE;
        }
    }
    u32 ticket = (tickets += 2) | 1;
    mailbox->request = request;
    mailbox->thread = thread->index;
    memcpy(mailbox->arguments, arguments, sizeof mailbox->arguments);
    STORE(mailbox->ticket, ticket);
    do {
        /* Read first: the recorder clears it after its answer, and another process may at any time. */
        bool is_posted = LOAD(*posted) == ticket;
        if (LOAD(mailbox->answered_ticket) == ticket) {
            break;
        }
        if (!is_posted) {
            STORE(*posted, ticket);
            ring_doorbell();
        }
    } while (wait_in_mailbox(thread, posted, ticket, &patience, deadline_ns));
    SWAP_IF(mailbox->ticket, ticket, 0);
    STORE(*posted, 0);
    enum answer answer = LOAD(mailbox->answered_ticket) == ticket ? mailbox->answer : ANSWER_NONE;
    thread->answer_value = mailbox->value;
    STORE(local.mailbox_lock, 0);
    return answer;
}

RARE enum answer ask_recorder(struct thread *thread, enum request request, u64 a, u64 b, u64 c) {
    if (local.slot == NO_SLOT || LOAD(local.is_leaving)) {
        return ANSWER_NONE;
    }
    save_context(thread);
    enum answer answer = exchange(thread, request, (const u64[]){a, b, c});
    if (answer == ANSWER_NONE && thread->mode == MODE_HOLDER) {
        declare_gap(thread->group, GAP_RECORDER_SILENT);
    }
    return answer;
}
