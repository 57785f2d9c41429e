/* The four ways to make a task, reduced to one request. */
#include "core/mappings.h"
#include "calls/outputs.h"
#include "signals/signals.h"
#include <linux/sched.h>

enum { SMALLEST_CLONE3_REQUEST = 64 };

static long read_request(const struct call *call, struct clone_request *request) {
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
    child->registers.rax = 0;
    if (request->stack) {
        child->registers.rsp = request->stack + request->stack_size;
    }
    if (request->flags & CLONE_SETTLS) {
        child->registers.fs = request->tls;
    }
    child->clear_tid_address = request->flags & CLONE_CHILD_CLEARTID ? request->child_tid : 0;
    child->clears_handlers = request->flags & CLONE_CLEAR_SIGHAND;
    child->vectors = VECTORS_IN_BLOCK;
    child->is_at_call = false;
}

void clear_handlers(struct thread *thread) {
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        struct signal_action *action = &thread->actions[number - 1];
        if (action->handler > IGNORING_HANDLER) {
            *action = (struct signal_action){0};
            install_action(thread, number);
        }
    }
}

void expect_clone_outputs(struct thread *thread, const struct clone_request *request) {
    u32 word;
    if (request->flags & CLONE_PARENT_SETTID && read_program(&word, request->parent_tid, sizeof word)) {
        add_piece_in_place(thread, request->parent_tid, sizeof word);
    }
    if (request->flags & CLONE_PIDFD) {
        add_piece_in_place(thread, request->pidfd, sizeof word);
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
    return child ? spawn_task(call->number, call->arguments, child) : pass_to_kernel(call);
}

void clone_task(struct thread *thread, struct call *call) {
    struct clone_request request = {0};
    long problem = read_request(call, &request);
    if (problem) {
        return finish_call(thread, call, problem);
    }
    /* The child must not take a signal before it has a block and stacks of its own. Faults are still caught. */
    if (!apply_mask(~FAULT_SIGNALS)) {
        return restart_call(thread);
    }
    thread->mask_is_stale = true;
    if (request.flags & CLONE_VM) {
        share_memory_with_child(thread, call, &request);
    } else {
        close_seams(thread);
        fork_process(thread, call, &request);
    }
}
