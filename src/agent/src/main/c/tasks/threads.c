/* Making a thread, or a guest: another process that shares this one's memory. */
#include "tasks/tasks.h"
#include "calls/calls.h"
#include "endings/endings.h"
#include "resume/resume.h"
#include "signals/signals.h"
#include "token/token.h"
#include <linux/sched.h>

static bool add_thread_block(void) {
    u64 mapped = (u64)local.thread_limit * THREAD_BLOCK_BYTES;
    make_room(THREAD_BLOCK_BYTES);
    return !is_error(kernel(mremap, THREADS_START, mapped, mapped + THREAD_BLOCK_BYTES, 0));
}

static struct thread *claim_thread_block(void) {
    struct thread *found = NULL;
    spin_lock(&local.block_lock);
    u32 index = 0;
    while (index < local.thread_limit && LOAD(thread_block(index)->occupied)) {
        index++;
    }
    if (index < local.thread_limit || (index < MAX_THREADS && add_thread_block())) {
        found = thread_block(index);
        drop_large_scratch(found);
        memset(found, 0, THREAD_CLEARED_BYTES);
        found->self = found;
        found->index = index;
        found->occupied = 1;
        found->stack_top = (u64)found + THREAD_STACK_TOP;
        STORE(local.thread_limit, MAX(local.thread_limit, index + 1));
        this_thread()->claimed_room = 0;
    }
    STORE(local.block_lock, 0);
    return found;
}

static void prepare_child(struct thread *child, struct thread *parent, const struct clone_request *request) {
    u64 flags = request->flags;
    inherit_context(child, parent);
    adopt_clone_request(child, request);
    child->mask = parent->mask;
    child->filter = parent->filter;
    child->is_guest = parent->is_guest || !(flags & CLONE_THREAD);
    child->is_vfork_child = flags & CLONE_VFORK;
    child->set_tid_address = flags & CLONE_CHILD_SETTID ? request->child_tid : 0;
    child->alternate_stack =
        flags & CLONE_VFORK ? parent->alternate_stack : (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    child->actions = flags & CLONE_SIGHAND ? parent->actions : child->own_actions;
    for (int number = 1; !(flags & CLONE_SIGHAND) && number <= SIGNAL_COUNT; number++) {
        child->own_actions[number - 1] = action_of(parent, number);
    }
}

/* The parent sleeps in the kernel until the child execs or ends, so it gives up the token first. */
static void wait_for_vfork(struct thread *thread, struct call *call, struct clone_request *request,
                           struct thread *child) {
    if (request->flags & CLONE_PARENT_SETTID) {
        redirect_fixed(thread, &request->parent_tid, sizeof(u32));
    }
    if (request->flags & CLONE_PIDFD) {
        redirect_fixed(thread, &request->pidfd, sizeof(u32));
    }
    release_token(thread, RELEASE_AND_WAKE);
    long result = submit_clone(call, request, child);
    u64 id_word = result < 0 ? 0 : child->clear_tid_address;
    bury_guest(child);
    acquire_token(thread);
    finish_call(thread, call, result);
    clear_thread_id(thread, id_word);
}

void share_memory_with_child(struct thread *thread, struct call *call, struct clone_request *request) {
    struct thread *child = claim_thread_block();
    if (!child) {
        return leave_before_call(thread, call, LEAVE_TOO_MANY_THREADS);
    }
    prepare_child(child, thread, request);
    /* The kernel writes these at moments of its own, so the agent does it, and has the kernel free the block instead.
     */
    request->flags &= ~(u64)(CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID);
    if (request->flags & CLONE_VFORK) {
        return wait_for_vfork(thread, call, request, child);
    }
    request->flags |= CLONE_CHILD_CLEARTID;
    child->watched_pid = child->is_guest ? GUEST_UNBORN : 0;
    child->has_memory = 1;
    request->child_tid = child->is_guest ? word_for_kernel(child) : (u64)&child->occupied;
    bool is_guest = child->is_guest;
    u32 new_threads = !is_guest;
    ADD(local.live_threads, new_threads);
    expect_clone_outputs(thread, request);
    long result = submit_clone(call, request, child);
    if (result < 0) {
        ADD(local.live_threads, -new_threads);
        STORE(child->occupied, 0);
    } else if (is_guest) {
        watch_guest(child, (u32)result);
    }
    finish_call(thread, call, result);
}
