/*
 * io_uring and AIO, where they are let through. The kernel then changes memory at any time, so the group is observed.
 *
 * `asynchronous_users` keeps it from becoming exact again. It counts the AIO contexts and the calls that may yet turn
 * out to have a ring. Destroying a context waits for its requests. Closing a ring does not, and another process may
 * keep it open, so a process that has had one stays marked until its exec.
 */
#include "entry/entry.h"
#include "memory/memory.h"

enum { HAS_HAD_RING = 1 << 30 };
enum { REGISTER_BUFFERS = 0, REGISTER_BUFFERS2 = 15, REGISTER_BUFFERS_UPDATE = 16, CLONE_BUFFERS = 30 };

/* The kernel writes to such buffers with no page fault, so write tracking would miss it. */
static bool pins_buffers(const struct call *call) {
    u8 operation = (u8)call->arguments[1];
    return call->number == __NR_io_uring_register &&
           (operation == REGISTER_BUFFERS || operation == REGISTER_BUFFERS2 || operation == REGISTER_BUFFERS_UPDATE ||
            operation == CLONE_BUFFERS);
}

static bool concerns_ring(const struct call *call) {
    return call->number == __NR_io_uring_setup || call->number == __NR_io_uring_enter ||
           call->number == __NR_io_uring_register;
}

/* The calls on an inherited ring may fail after they have started a request. */
static bool has_found_ring(const struct call *call) {
    long result = call->result;
    if (call->number != __NR_io_uring_enter) {
        return result >= 0;
    }
    return result != -EBADF && result != -EOPNOTSUPP && result != -ENOSYS && result != -CALL_NOT_MADE;
}

static void drop_user(void) {
    for (u32 users; (users = LOAD(local.asynchronous_users)) & (HAS_HAD_RING - 1) &&
                    !SWAP_IF(local.asynchronous_users, users, users - 1);) {
    }
}

void make_asynchronous_call(struct thread *thread, struct call *call) {
    bool is_ring = concerns_ring(call);
    bool is_new_user = !settings.only_observes &&
                       (is_ring ? !(LOAD(local.asynchronous_users) & HAS_HAD_RING) : call->number == __NR_io_setup);
    if (is_new_user) {
        ADD(local.asynchronous_users, 1);
        if (thread->mode == MODE_HOLDER) {
            leave_exact(thread->group, REASON_ASYNCHRONOUS_IO);
        }
    }
    if (pins_buffers(call)) {
        stop_write_tracking(thread);
    }
    call->result = -CALL_NOT_MADE;
    make_call(thread, call);
    if (is_new_user && is_ring && has_found_ring(call)) {
        __atomic_or_fetch(&local.asynchronous_users, HAS_HAD_RING, __ATOMIC_SEQ_CST);
    }
    if (is_new_user ? is_ring || call->result != 0 : call->number == __NR_io_destroy && call->result == 0) {
        drop_user();
    }
}
