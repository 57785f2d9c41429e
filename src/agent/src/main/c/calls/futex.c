/* Futex operations in which the kernel would write the program's memory at a moment of its own choosing. */
#include "calls/calls.h"
#include <linux/futex.h>

enum { ROBUST_UNLOCK = 0x200, ROBUST_LIST_32 = 0x400 };

/* These calls may fail after their write. */
static void expect_write(struct thread *thread, u64 address) {
    if (is_writable_word(address)) {
        add_piece_in_place(thread, address, sizeof(u32));
        thread->pieces[thread->piece_count - 1].also_on_failure = true;
    }
}

static void unlock_with_priority(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    long result = pass_to_kernel(call);
    announce_unlock(thread, a[0]);
    expect_write(thread, a[0]);
    if (result == 0 && a[1] & ROBUST_UNLOCK) {
        add_piece_in_place(thread, a[4], a[1] & ROBUST_LIST_32 ? sizeof(u32) : sizeof(u64));
    }
    finish_call(thread, call, result);
}

void special_futex(struct thread *thread, struct call *call) {
    switch (call->arguments[1] & FUTEX_CMD_MASK & ~(u32)(ROBUST_UNLOCK | ROBUST_LIST_32)) {
    case FUTEX_LOCK_PI:
    case FUTEX_LOCK_PI2:
        return lock_with_priority(thread, call);
    case FUTEX_UNLOCK_PI:
        return unlock_with_priority(thread, call);
    case FUTEX_TRYLOCK_PI:
        expect_write(thread, call->arguments[0]);
        break;
    default:
        expect_write(thread, call->arguments[4]);
    }
    finish_call(thread, call, pass_to_kernel(call));
}
