/* One request at a time, through this process's mailbox. */
#include "requests/requests.h"

/* An observed group makes none of these, so waiting for one is a cost of exactness, and ends with it. */
static bool serves_exactness(enum request request) {
    return request == REQUEST_MAPPED || request == REQUEST_FILE_CHANGED || request == REQUEST_BEFORE_UNKNOWN ||
           request == REQUEST_AFTER_UNKNOWN || request == REQUEST_PREPARE_PREEMPT || request == REQUEST_PREEMPT ||
           request == REQUEST_VIEWS;
}

static bool wait_in_mailbox(struct thread *thread, enum request request, u32 *word, u32 seen,
                            struct patience *patience) {
    u64 before_ns = monotonic_ns(thread);
    if (serves_exactness(request) && LOAD(thread->group->state) != GROUP_EXACT && !LOAD(local.code_is_changing)) {
        return false;
    }
    if (!keeps_waiting_for_recorder(patience)) {
        return false;
    }
    bool was_woken = sleep_on(word, seen, RECORDER_POLL_NS);
    u64 now_ns = monotonic_ns(thread);
    if (serves_exactness(request)) {
        charge_delay(thread->group, now_ns - before_ns, now_ns);
    }
    patience->waited_ns += time_slept(now_ns - before_ns, RECORDER_POLL_NS, was_woken);
    return true;
}

/* The answer to a request to leave comes once no thread runs, so one that runs must not wait behind it. */
static bool is_in_the_way(const struct thread *thread) {
    return thread->mode != MODE_PARKED && LOAD(local.mailbox.ticket) && local.mailbox.request == REQUEST_LEAVE;
}

/* The recorder frees the slot of a child that it cannot open, and may give it to another. */
bool keeps_slot(u64 serial) {
    if ((u32)LOAD(this_process()->serial) != (u32)serial) {
        STORE(local.slot, NO_SLOT);
    }
    return LOAD(local.slot) != NO_SLOT;
}

void abandon_request(const struct thread *thread) {
    if (LOAD(local.mailbox_lock) == thread->index + 1) {
        STORE(local.mailbox.ticket, 0);
        STORE(this_process()->posted_ticket, 0);
        STORE(local.mailbox_lock, 0);
    }
}

static enum answer exchange(struct thread *thread, struct patience patience, const u64 arguments[3]) {
    static u32 tickets;
    struct mailbox *mailbox = &local.mailbox;
    u32 *posted = &this_process()->posted_ticket;
    enum request request = patience.request;
    while (!SWAP_IF(local.mailbox_lock, 0, thread->index + 1)) {
        ADD(local.mailbox_waiters, 1);
        bool has_waited = !is_in_the_way(thread) && wait_in_mailbox(thread, request, &local.mailbox_lock,
                                                                    LOAD(local.mailbox_lock) ?: 1, &patience);
        ADD(local.mailbox_waiters, -1U);
        if (!has_waited) {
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
        if (LOAD(mailbox->answered_ticket) == ticket || !keeps_slot(thread->identity >> 32)) {
            break;
        }
        if (!is_posted) {
            STORE(*posted, ticket);
            ring_doorbell();
        }
    } while (wait_in_mailbox(thread, request, posted, ticket, &patience));
    SWAP_IF(mailbox->ticket, ticket, 0);
    SWAP_IF(*posted, ticket, 0);
    enum answer answer = LOAD(mailbox->answered_ticket) == ticket ? mailbox->answer : ANSWER_NONE;
    thread->answer_value = mailbox->value;
    SWAP_IF(local.mailbox_lock, thread->index + 1, 0);
    if (LOAD(local.mailbox_waiters)) {
        wake_sleepers(&local.mailbox_lock, 1);
    }
    return answer;
}

static enum answer ask(struct thread *thread, struct patience patience, const u64 arguments[3]) {
    if (local.slot == NO_SLOT || LOAD(local.is_leaving)) {
        return ANSWER_NONE;
    }
    save_context(thread);
    enum answer answer = exchange(thread, patience, arguments);
    if (answer == ANSWER_NONE && (thread->mode == MODE_HOLDER || thread->mode == MODE_ALONE)) {
        leave_exact(thread->group, REASON_RECORDER_SILENT);
    }
    return answer;
}

RARE enum answer ask_recorder(struct thread *thread, enum request request, u64 a, u64 b, u64 c) {
    return ask(thread, (struct patience){.request = request}, (const u64[]){a, b, c});
}

RARE enum answer insist_on_answer(struct thread *thread, u64 deadline_ns, enum request request, u64 a, u64 b) {
    return ask(thread, (struct patience){.request = request, .deadline_ns = deadline_ns}, (const u64[]){a, b, 0});
}
