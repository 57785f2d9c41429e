/* The program's signal mask. The kernel gets it without the reserved signals. */
#include "signals/signals.h"
#include "calls/calls.h"

/* False if a signal was held first: opening the mask then would let in a second one. */
bool apply_mask(u64 mask) {
    const u64 arguments[6] = {SIG_SETMASK, (u64)&mask, 0, sizeof mask};
    return interruptible_call(__NR_rt_sigprocmask, arguments) == 0;
}

void change_mask(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    const u64 previous = thread->mask;
    u64 mask;
    if (a[3] != sizeof mask) {
        return finish_call(thread, call, -EINVAL);
    }
    if (a[1]) {
        if (!read_program(&mask, a[1], sizeof mask)) {
            return finish_call(thread, call, -EFAULT);
        }
        if ((u32)a[0] > SIG_SETMASK) {
            return finish_call(thread, call, -EINVAL);
        }
        mask = (u32)a[0] == SIG_BLOCK ? previous | mask : (u32)a[0] == SIG_UNBLOCK ? previous & ~mask : mask;
        mask &= ~UNBLOCKABLE_SIGNALS;
        if ((mask ^ previous) & ~RESERVED_SIGNALS && !apply_mask(mask & ~RESERVED_SIGNALS)) {
            return restart_call(thread);
        }
        thread->mask = mask;
        if (has_deferred_signal(thread, mask)) {
            thread->interrupted = 1;
        }
    }
    finish_with_output(thread, call, a[2], &previous, sizeof previous);
}

void report_pending(struct thread *thread, struct call *call) {
    u64 pending = 0;
    long result = kernel(rt_sigpending, &pending, call->arguments[1]);
    if (result != 0) {
        return finish_call(thread, call, result);
    }
    pending = (pending | thread->deferred_signals) & thread->mask;
    finish_with_output(thread, call, call->arguments[0], &pending, call->arguments[1]);
}

/* False if the call has no mask, or one that the kernel will refuse. */
bool prepare_temporary_mask(struct call *call, struct temporary_mask *mask) {
    u64 *argument = &call->arguments[call->row->mask_argument];
    u64 address = *argument;
    bool is_indirect = call->row->flags & ROW_HAS_INDIRECT_MASK;
    u64 indirect_bytes = 2 * sizeof(u64);
    if (call->number == __NR_io_uring_enter) {
        enum { WAITS = 1, HAS_STRUCTURE = 8, STRUCTURE_IS_REGISTERED = 64 };
        address = (call->arguments[3] & (WAITS | STRUCTURE_IS_REGISTERED)) == WAITS ? address : 0;
        is_indirect = call->arguments[3] & HAS_STRUCTURE;
        indirect_bytes = sizeof mask->indirect;
    }
    if (is_indirect) {
        address = address && read_program(&mask->indirect, address, indirect_bytes) ? mask->indirect.address : 0;
    }
    if (!address || !read_program(&mask->asked, address, sizeof mask->asked)) {
        return false;
    }
    mask->asked &= ~UNBLOCKABLE_SIGNALS;
    mask->real = mask->asked & ~RESERVED_SIGNALS;
    mask->indirect.address = (u64)&mask->real;
    *argument = is_indirect ? (u64)&mask->indirect : (u64)&mask->real;
    return true;
}

/* The signal that ended the call is delivered under the call's mask, and its handler returns to the old one. */
void adopt_temporary_mask(struct thread *thread, const struct temporary_mask *mask) {
    thread->mask_to_restore = thread->mask;
    thread->mask = mask->asked;
    thread->restores_mask = true;
}
