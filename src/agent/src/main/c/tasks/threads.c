/* The life of a thread, or of a guest: another process that shares this one's memory. */
#include "core/footprint.h"
#include "token/guests.h"
#include "log/log.h"
#include "calls/outputs.h"
#include "signals/signals.h"
#include <linux/futex.h>
#include <linux/prctl.h>
#include <linux/sched.h>

/* Clone, fork and exec all undo this. */
void hook_thread(struct thread *thread) {
    const struct alternate_stack stack = {.base = thread->stack_top, .size = THREAD_SIGNAL_STACK_BYTES};
    thread->tid = (u32)kernel(gettid);
    thread->identity = this_process()->serial << 32 | thread->tid;
    thread->group = this_group();
    thread->dispatch_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    thread->mask_is_stale = true;
    kernel(sigaltstack, &stack, 0);
    kernel(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, TEXT_START, TEXT_BYTES, &thread->dispatch_selector);
    start_ticks(thread);
}

/* For a thread that the recording already knows, and that counts as running free until it is ready to wait. */
void run_new_thread(struct thread *thread) {
    thread->is_visible = true;
    thread->mode = MODE_FREE;
    release_token(thread, RELEASE_QUIETLY);
    acquire_token(thread);
    resume_program(thread);
}

void announce_thread(struct thread *thread) {
    thread->is_visible = true;
    log_context(thread, EVENT_THREAD_START);
}

/* Leaves the recording, and the token. */
void withdraw_thread(struct thread *thread) {
    LOG_WORDS(thread, EVENT_THREAD_END, thread->tid);
    thread->is_visible = false;
    if (thread->watched_pid && thread->clear_tid_address) {
        /* It is about to exec, and the kernel will clear that word at a moment of its own. */
        declare_gap(thread->group, GAP_UNSUPPORTED);
    }
    if (thread->mode == MODE_HOLDER) {
        thread->group->last_thread = 0;
    }
    release_token(thread, RELEASE_AND_WAKE);
}

NORETURN void on_new_thread(struct thread *thread) {
    hook_thread(thread);
    if (thread->clears_handlers) {
        clear_handlers(thread);
    }
    acquire_token(thread);
    announce_thread(thread);
    if (thread->set_tid_address && write_program(thread->set_tid_address, &thread->tid, sizeof thread->tid)) {
        log_memory(thread, thread->set_tid_address, sizeof thread->tid);
        thread->had_thread_id = true;
    }
    resume_program(thread);
}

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
        memset(found, 0, offsetof(struct thread, xsave));
        found->self = found;
        found->index = index;
        found->occupied = 1;
        found->stack_top = (u64)found + THREAD_STACK_TOP;
        local.thread_limit += index == local.thread_limit;
    }
    STORE(local.block_lock, 0);
    return found;
}

static void prepare_child(struct thread *child, struct thread *parent, const struct clone_request *request) {
    u64 flags = request->flags;
    save_context(parent);
    child->registers = parent->registers;
    memcpy(child->xsave, parent->xsave, settings.xsave_bytes);
    adopt_clone_request(child, request);
    child->mask = parent->mask;
    child->traps_unscanned_code = parent->traps_unscanned_code;
    child->program_traps_tsc = parent->program_traps_tsc;
    child->is_guest = parent->is_guest || !(flags & CLONE_THREAD);
    child->is_vfork_child = flags & CLONE_VFORK;
    child->set_tid_address = flags & CLONE_CHILD_SETTID ? request->child_tid : 0;
    child->alternate_stack =
        flags & CLONE_VFORK ? parent->alternate_stack : (struct alternate_stack){.flags = ALTERNATE_STACK_DISABLED};
    child->actions = flags & CLONE_SIGHAND ? parent->actions
                                           : memcpy(child->own_actions, parent->actions, sizeof child->own_actions);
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

void exit_thread(struct thread *thread, struct call *call) {
    if (!apply_mask(~FAULT_SIGNALS)) {
        return restart_call(thread);
    }
    if (thread->is_guest || ADD(local.live_threads, -1U) == 0) {
        return exit_process(thread, call);
    }
    finish_call(thread, call, 0);
    kernel(timer_delete, thread->timer);
    release_robust_futexes(thread, thread->tid);
    clear_thread_id(thread, thread->clear_tid_address);
    /* Once the token is gone, the list may be freed and its memory reused. */
    kernel(set_robust_list, 0, sizeof(struct robust_list_head));
    kernel(set_tid_address, &thread->occupied);
    withdraw_thread(thread);
    pass_to_kernel(call);
}
