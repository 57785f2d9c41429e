/* The four ways to make a task, reduced to one request. */
#include "tasks/tasks.h"
#include "calls/calls.h"
#include <linux/sched.h>

enum { SMALLEST_CLONE3_REQUEST = 64 };

long read_clone_request(const struct call *call, struct clone_request *request) {
    const u64 *a = call->arguments;
    if (call->number == __NR_clone3) {
        if (a[1] < SMALLEST_CLONE3_REQUEST || a[1] > PAGE_BYTES) {
            return a[1] > PAGE_BYTES ? -E2BIG : -EINVAL;
        }
        if (!read_program(request, a[0], MIN(a[1], sizeof *request))) {
            return -EFAULT;
        }
        return !request->stack != !request->stack_size ? -EINVAL : 0;
    }
    if (call->number == __NR_clone) {
        *request = (struct clone_request){.flags = (u32)a[0] & ~(u32)CSIGNAL,
                                          .exit_signal = a[0] & CSIGNAL,
                                          .stack = a[1],
                                          .parent_tid = a[2],
                                          .pidfd = a[2],
                                          .child_tid = a[3],
                                          .tls = a[4]};
    } else {
        request->flags = call->number == __NR_vfork ? CLONE_VM | CLONE_VFORK : 0;
        request->exit_signal = SIGCHLD;
    }
    return 0;
}

/* What the kernel would have done to the child's registers. */
void adopt_clone_request(struct thread *child, const struct clone_request *request) {
    set_call_result(&child->registers, 0);
    if (request->stack) {
        set_stack_pointer(&child->registers, request->stack + request->stack_size);
    }
    if (request->flags & CLONE_SETTLS) {
        set_thread_pointer(&child->registers, request->tls);
    }
    child->clear_tid_address = request->flags & CLONE_CHILD_CLEARTID ? request->child_tid : 0;
    child->clears_handlers = request->flags & CLONE_CLEAR_SIGHAND;
    child->vectors = VECTORS_IN_BLOCK;
    child->is_at_call = false;
}

void expect_clone_outputs(struct thread *thread, const struct clone_request *request) {
    u32 word;
    if (request->flags & CLONE_PARENT_SETTID && read_program(&word, request->parent_tid, sizeof word)) {
        add_piece_in_place(thread, request->parent_tid, sizeof word);
    }
    if (request->flags & CLONE_PIDFD && read_program(&word, request->pidfd, sizeof word)) {
        /* The kernel writes it before it asks the cgroup. */
        add_piece_in_place(thread, request->pidfd, sizeof word);
        thread->pieces[thread->piece_count - 1].also_on_failure = true;
    }
}

/*
 * The call is of the kind that the program made, which a seccomp filter may care about. The child keeps the agent's
 * stack pointer: without `child` it returns from here, as after fork.
 */
long submit_clone(struct call *call, struct clone_request *request, struct thread *child) {
    struct clone_request real = *request;
    real.flags &= ~CLONE_CLEAR_SIGHAND;
    real.stack = real.stack_size = 0;
    if (call->number == __NR_clone3) {
        call->arguments[0] = (u64)&real;
        call->arguments[1] = sizeof real;
    } else if (call->number == __NR_clone) {
        call->arguments[0] = real.flags | real.exit_signal;
        call->arguments[1] = 0;
        call->arguments[2] = real.flags & CLONE_PIDFD ? real.pidfd : real.parent_tid;
        call->arguments[3] = real.child_tid;
    }
    return child ? spawn_task(call->number, call->arguments, child, on_new_thread) : pass_to_kernel(call);
}
