/* The end of a thread, and that of a guest which goes in order (see token/guests.c). */
#include "endings/endings.h"
#include "log/log.h"
#include "token/token.h"
#include <linux/futex.h>

/* Under the token. */
void clear_thread_id(struct thread *thread, u64 address) {
    const u32 zero = 0;
    if (address && write_program(address, &zero, sizeof zero)) {
        log_memory(thread, address, sizeof zero);
        kernel(futex, address, FUTEX_WAKE, 1);
    }
}

/* Leaves the recording, and the token. */
void withdraw_thread(struct thread *thread) {
    LOG_WORDS(thread, EVENT_THREAD_END, thread->tid);
    thread->is_visible = false;
    if (thread->watched_pid && thread->clear_tid_address) {
        /* It is about to exec, and the kernel will clear that word at a moment of its own. */
        leave_exact(thread->group, REASON_UNSUPPORTED);
    }
    if (thread->mode == MODE_HOLDER) {
        thread->group->last_thread = 0;
    }
    release_token(thread, RELEASE_AND_WAKE);
}

void end_guest(struct thread *guest) {
    if (!guest->is_vfork_child) {
        kernel(set_tid_address, &guest->occupied);
        if (__atomic_exchange_n(&guest->watched_pid, 0, __ATOMIC_SEQ_CST) != GUEST_UNBORN) {
            ADD(local.watched_guests, -1U);
        }
        clear_thread_id(guest, guest->clear_tid_address);
    }
    withdraw_thread(guest);
}
