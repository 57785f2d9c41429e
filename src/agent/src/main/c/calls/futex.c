/* Futex operations in which the kernel would write the program's memory at a moment of its own choosing. */
#include "calls/futex.h"
#include "log/log.h"
#include "calls/outputs.h"
#include <linux/futex.h>

enum { PRIORITY_INHERITANCE_BIT = 1, ROBUST_UNLOCK = 0x200, ROBUST_LIST_32 = 0x400 };

static bool is_writable_word(u64 address) {
    return address % sizeof(u32) == 0 && guarded_exchange((u32 *)address, 0, 0) != GUARD_FAULTED;
}

void log_futex_word(struct thread *thread, u64 address) {
    if (is_writable_word(address)) {
        log_memory(thread, address, sizeof(u32));
    }
}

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

static void abandon(struct thread *thread, u64 entry, u64 futex_offset, u32 tid) {
    u64 address = (entry & ~(u64)PRIORITY_INHERITANCE_BIT) + futex_offset;
    u32 word;
    while (is_writable_word(address) && read_program(&word, address, sizeof word) && (word & FUTEX_TID_MASK) == tid) {
        if (guarded_exchange((u32 *)address, word, (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED) != word) {
            continue;
        }
        log_memory(thread, address, sizeof word);
        if (entry & PRIORITY_INHERITANCE_BIT) {
            /* Those in the kernel's queue are woken by the thread's real end. */
            announce_unlock(thread, address);
        } else {
            kernel(futex, address, FUTEX_WAKE, EVERYONE);
        }
    }
}

/* Does under the token what the kernel would do after the thread's death, and so leaves it nothing to do. */
void release_robust_futexes(struct thread *thread, u32 tid) {
    u64 list = 0, bytes;
    struct {
        u64 next, futex_offset, pending;
    } head;
    /* In a gap the other threads still run, and may be using what their locks guard. */
    if (tid != thread->tid && (thread->mode != MODE_HOLDER || LOAD(thread->group->state) != GROUP_RECORDING)) {
        return;
    }
    if (kernel(get_robust_list, tid == thread->tid ? 0 : tid, &list, &bytes) != 0 || !list ||
        !read_program(&head, list, sizeof head)) {
        return;
    }
    u64 entry = head.next, link, next;
    for (int count = 0; count < ROBUST_LIST_LIMIT && (link = entry & ~(u64)PRIORITY_INHERITANCE_BIT) != list &&
                        read_program(&next, link, sizeof next);
         count++) {
        abandon(thread, entry, head.futex_offset, tid);
        entry = next;
    }
    if (head.pending) {
        abandon(thread, head.pending, head.futex_offset, tid);
    }
}
