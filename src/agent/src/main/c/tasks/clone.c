/* The calls clone, clone3, fork and vfork. */
#include "tasks/tasks.h"
#include "calls/calls.h"
#include "memory/memory.h"
#include "signals/signals.h"
#include <linux/sched.h>

void clone_task(struct thread *thread, struct call *call) {
    struct clone_request request = {0};
    long problem = read_clone_request(call, &request);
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
