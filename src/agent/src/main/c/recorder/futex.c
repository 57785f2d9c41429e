/* Futex operations in which the kernel would write the program's memory at a moment of its own choosing. */
#include "recorder/log.h"
#include "recorder/outputs.h"
#include "recorder/window.h"
#include <linux/futex.h>

enum { EVERYONE = 0x7fffffff, PRIORITY_INHERITANCE_BIT = 1 };

static bool replace_word(struct thread *thread, u64 address, u32 expected, u32 replacement) {
    if (guarded_exchange((u32 *)address, expected, replacement) != expected) {
        return false;
    }
    log_memory(thread, address, sizeof(u32));
    return true;
}

static long wait_for_owner(struct thread *thread, const struct call *call, u32 word) {
    u32 operation = (u32)call->arguments[1];
    u32 flags = operation & (FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME);
    if ((operation & FUTEX_CMD_MASK) == FUTEX_LOCK_PI) {
        flags |= FUTEX_CLOCK_REALTIME;
    }
    const u64 wait[6] = {call->arguments[0],    FUTEX_WAIT_BITSET | flags, word, call->arguments[3], 0,
                         FUTEX_BITSET_MATCH_ANY};
    release_token(thread, RELEASE_AND_WAKE);
    long result = interruptible_call(__NR_futex, wait);
    acquire_token(thread);
    return result == -EINTR ? -CALL_NOT_MADE : result == -EAGAIN ? 0 : result;
}

/* Priority-inheritance locks become plain ones: under one token a boost would have nothing to speed up. */
static long lock(struct thread *thread, const struct call *call, bool waits) {
    u64 address = call->arguments[0];
    for (u32 word; read_program(&word, address, sizeof word);) {
        u32 owner = word & FUTEX_TID_MASK;
        if (owner == 0) {
            if (replace_word(thread, address, word, word | thread->tid)) {
                return 0;
            }
        } else if (owner == thread->tid) {
            return -EDEADLK;
        } else if (!waits) {
            return -EAGAIN;
        } else if (replace_word(thread, address, word, word | FUTEX_WAITERS)) {
            long result = wait_for_owner(thread, call, word | FUTEX_WAITERS);
            if (result != 0) {
                return result;
            }
        }
    }
    return -EFAULT;
}

static long unlock(struct thread *thread, const struct call *call) {
    u64 address = call->arguments[0];
    for (u32 word; read_program(&word, address, sizeof word);) {
        if ((word & FUTEX_TID_MASK) != thread->tid) {
            return -EPERM;
        }
        if (replace_word(thread, address, word, 0)) {
            kernel(futex, address, FUTEX_WAKE | (call->arguments[1] & FUTEX_PRIVATE_FLAG), EVERYONE);
            return 0;
        }
    }
    return -EFAULT;
}

static bool is_writable_word(u64 address) {
    return address % sizeof(u32) == 0 && guarded_exchange((u32 *)address, 0, 0) != GUARD_FAULTED;
}

void special_futex(struct thread *thread, struct call *call) {
    u32 command = call->arguments[1] & FUTEX_CMD_MASK;
    if (command == FUTEX_WAKE_OP) {
        long result = pass_to_kernel(call);
        /* An unknown comparison is refused only after the write. */
        if (result >= 0 || (result == -ENOSYS && is_writable_word(call->arguments[4]))) {
            add_piece_in_place(thread, call->arguments[4], sizeof(u32));
            thread->pieces[thread->piece_count - 1].also_on_failure = true;
        }
        return finish_call(thread, call, result);
    }
    if (!is_writable_word(call->arguments[0])) {
        return finish_call(thread, call, call->arguments[0] % sizeof(u32) ? -EINVAL : -EFAULT);
    }
    log_reach(thread);
    long result = command == FUTEX_UNLOCK_PI ? unlock(thread, call) : lock(thread, call, command != FUTEX_TRYLOCK_PI);
    if (result == -CALL_NOT_MADE) {
        return restart_call(thread);
    }
    finish_call(thread, call, result);
}

static void abandon(struct thread *thread, u64 address, u32 tid) {
    u32 word;
    while (is_writable_word(address) && read_program(&word, address, sizeof word) && (word & FUTEX_TID_MASK) == tid) {
        if (replace_word(thread, address, word, (word & FUTEX_WAITERS) | FUTEX_OWNER_DIED)) {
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
    if (kernel(get_robust_list, tid == thread->tid ? 0 : tid, &list, &bytes) != 0 || !list ||
        !read_program(&head, list, sizeof head)) {
        return;
    }
    u64 entry = head.next & ~(u64)PRIORITY_INHERITANCE_BIT;
    for (int count = 0; entry != list && count < ROBUST_LIST_LIMIT; count++) {
        u64 next;
        if (!read_program(&next, entry, sizeof next)) {
            break;
        }
        abandon(thread, entry + head.futex_offset, tid);
        entry = next & ~(u64)PRIORITY_INHERITANCE_BIT;
    }
    if (head.pending) {
        abandon(thread, (head.pending & ~(u64)PRIORITY_INHERITANCE_BIT) + head.futex_offset, tid);
    }
}
