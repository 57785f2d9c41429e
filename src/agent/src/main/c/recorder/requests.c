/* Asking the recorder for what cannot be done in here. Every wait ends, and the service then runs on unrecorded. */
#include "recorder/agent.h"
#include <linux/fcntl.h>
#include <linux/futex.h>
#include <linux/time_types.h>

#define POLL_NS (10 * MILLISECOND_NS)
#define LONGEST_DELAY_NS (50 * MILLISECOND_NS)
#define HEARTBEAT_PATIENCE_NS (5 * SECOND_NS)
/* A crashed process has nothing left to serve, so it can wait longer for its last checkpoint. */
#define FINAL_DEADLINE_NS (3 * SECOND_NS)
#define UFFD_USER_MODE_ONLY 1
enum { MAILBOX_STATE_MASK = 3, MAILBOX_NEXT_SEQUENCE = 4 };

/* False after a timeout. */
RARE bool sleep_on(u32 *word, u32 expected, u64 timeout_ns) {
    struct __kernel_timespec timeout = {(long)timeout_ns / SECOND_NS, (long)timeout_ns % SECOND_NS};
    return kernel(futex, word, FUTEX_WAIT, expected, &timeout) != -ETIMEDOUT;
}

/* After a timeout. A busy machine's delays count towards a deadline, but not the time for which a process was stopped.
 */
u64 time_slept(struct thread *thread, u64 before_ns, u64 timeout_ns) {
    u64 slept_ns = monotonic_ns(thread) - before_ns;
    return slept_ns < timeout_ns ? timeout_ns : MIN(slept_ns, timeout_ns + LONGEST_DELAY_NS);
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

static bool wait_in_mailbox(struct thread *thread, u32 *mailbox, u32 seen, struct patience *patience, u64 deadline_ns) {
    if (!keeps_waiting_for_recorder(patience, deadline_ns)) {
        return false;
    }
    /* Being woken counts for a little too, so that no stream of wake-ups can make the wait endless. */
    u64 before_ns = monotonic_ns(thread);
    patience->waited_ns += sleep_on(mailbox, seen, POLL_NS) ? MICROSECOND_NS : time_slept(thread, before_ns, POLL_NS);
    return true;
}

static enum answer exchange(struct thread *thread, enum request request, const u64 arguments[3]) {
    struct process *process = this_process();
    struct patience patience = {0};
    u64 deadline_ns = request == REQUEST_FINAL_CHECKPOINT ? FINAL_DEADLINE_NS : settings.deadline_ns;
    u32 idle;
    while (((idle = LOAD(process->mailbox)) & MAILBOX_STATE_MASK) != MAILBOX_IDLE ||
           !SWAP_IF(process->mailbox, idle, idle | MAILBOX_CLAIMED)) {
        if (!wait_in_mailbox(thread, &process->mailbox, idle, &patience, deadline_ns)) {
            return ANSWER_NONE;
        }
    }
    process->request = request;
    process->request_thread = thread->index;
    memcpy(process->arguments, arguments, sizeof process->arguments);
    STORE(process->mailbox, idle | MAILBOX_POSTED);
    ring_doorbell();
    while (LOAD(process->mailbox) == (idle | MAILBOX_POSTED) &&
           wait_in_mailbox(thread, &process->mailbox, idle | MAILBOX_POSTED, &patience, deadline_ns)) {
    }
    enum answer answer = ANSWER_NONE;
    if (!SWAP_IF(process->mailbox, idle | MAILBOX_POSTED, idle + MAILBOX_NEXT_SEQUENCE)) {
        if (LOAD(process->mailbox) == (idle | MAILBOX_ANSWERED)) {
            answer = process->answer;
            thread->answer_value = process->value;
        }
        STORE(process->mailbox, idle + MAILBOX_NEXT_SEQUENCE);
    }
    return answer;
}

RARE enum answer ask_recorder(struct thread *thread, enum request request, u64 a, u64 b, u64 c) {
    if (local.slot == NO_SLOT || LOAD(local.is_leaving)) {
        return ANSWER_NONE;
    }
    bool is_holder = thread->mode == MODE_HOLDER;
    save_context(thread);
    if (is_holder) {
        STORE(thread->group->holder_awaits_recorder, 1);
    }
    enum answer answer = exchange(thread, request, (const u64[]){a, b, c});
    if (is_holder) {
        STORE(thread->group->holder_awaits_recorder, 0);
        if (answer == ANSWER_NONE) {
            declare_gap(thread->group, GAP_RECORDER_SILENT);
        }
    }
    return answer;
}

/* A userfaultfd belongs to the address space that opens it, so it is opened here and the recorder takes it over. */
RARE void introduce_process(struct thread *thread) {
    long tracker = settings.tracks_writes ? kernel(userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY) : -ENOSYS;
    STORE(this_process()->wants_tracker, 0);
    if (ask_recorder(thread, REQUEST_HELLO, (u64)tracker, 0, 0) == ANSWER_NONE &&
        LOAD(this_group()->state) == GROUP_GATHERING) {
        /* Otherwise the wait for its first checkpoint would take another deadline. */
        declare_gap(this_group(), GAP_RECORDER_SILENT);
    }
    if (tracker >= 0) {
        kernel(close, tracker);
    }
}
