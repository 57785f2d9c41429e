/* The robust locks that a thread holds as it ends. */
#include "endings/endings.h"
#include "calls/calls.h"
#include "log/log.h"
#include <linux/futex.h>

enum { PRIORITY_INHERITANCE_BIT = 1 };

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
    struct robust_head head;
    /* Threads that run free may not have stopped, and may be using what their locks guard. */
    if (tid != thread->tid && (thread->mode != MODE_HOLDER || LOAD(thread->group->state) != GROUP_EXACT)) {
        return;
    }
    u64 list = (u64)find_robust_list(tid == thread->tid ? 0 : tid);
    if (!list || is_error((long)list) || !read_program(&head, list, sizeof head)) {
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
