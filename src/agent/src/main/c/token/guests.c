/*
 * The end of a guest: a process that shares this one's memory, and may go while the memory stays.
 *
 * The kernel clears one word when a task lets go of its memory. For a thread that is its block's, and the agent clears
 * the program's. But a guest can go by SIGKILL or exec, with others asleep on the program's word, so the kernel keeps
 * that one until the guest ends in order. After any other end, the next thread that wants the token tidies up. A vfork
 * child needs none of this, because its parent wakes just then.
 */
#include "token/token.h"
#include "requests/requests.h"

u64 word_for_kernel(struct thread *guest) {
    return guest->clear_tid_address ?: (u64)&guest->has_memory;
}

/* False if it is zero. */
static bool note_thread_id(struct thread *guest) {
    u32 word = 0;
    read_program(&word, guest->clear_tid_address, sizeof word);
    if (word) {
        guest->had_thread_id = true;
    }
    return word;
}

void watch_guest(struct thread *guest, u32 pid) {
    note_thread_id(guest);
    ADD(local.watched_guests, 1);
    /* Unless it has ended already. */
    if (!SWAP_IF(guest->watched_pid, GUEST_UNBORN, pid)) {
        ADD(local.watched_guests, -1U);
    }
}

/* Only SIGKILL takes a guest that is still part of the recording. */
void bury_guest(struct thread *guest) {
    abandon_request(guest);
    if (guest->is_visible || guest->mode != MODE_PARKED) {
        leave_exact(this_group(), REASON_UNSUPPORTED);
        guest->is_visible = false;
        release_token(guest, RELEASE_AND_WAKE);
    }
    STORE(guest->activity, ACTIVITY_NONE);
    STORE(guest->occupied, 0);
}

RARE void look_after_guests(void) {
    for (u32 index = 0; index < local.thread_limit; index++) {
        struct thread *guest = thread_block(index);
        u32 pid = LOAD(guest->watched_pid);
        if (!pid || pid == GUEST_UNBORN) {
            continue;
        }
        bool had_thread_id = guest->had_thread_id;
        if (guest->clear_tid_address && !note_thread_id(guest) && had_thread_id) {
            /* No event shows that write. */
            guest->had_thread_id = false;
            leave_exact(this_group(), REASON_UNSUPPORTED);
        }
        bool is_gone = guest->clear_tid_address ? kernel(kill, pid, 0) == -ESRCH : !LOAD(guest->has_memory);
        if (is_gone && SWAP_IF(guest->watched_pid, pid, 0)) {
            ADD(local.watched_guests, -1U);
            bury_guest(guest);
        }
    }
}
