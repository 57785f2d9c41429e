/*
 * Giving the process back. The recorder, if there is one, has already restored the program's code. Signal actions
 * belong to the whole process, so all threads meet at the door, the last one restores them, and each then undoes its
 * own state.
 */
#include "resume/resume.h"
#include "async/async.h"
#include "calls/calls.h"
#include "log/log.h"
#include "memory/inspection.h"
#include "memory/memory.h"
#include "requests/requests.h"
#include "signals/signals.h"
#include "token/token.h"
#include <linux/prctl.h>

#define KICK_AFTER_NS (500 * MILLISECOND_NS)
#define KICK_INTERVAL_NS (20 * MILLISECOND_NS)

/* The process never comes to rest again, so a recorder that wakes up meanwhile changes nothing in it. */
static void leave_alone(struct thread *thread) {
    ADD(local.runners, MAX_THREADS);
    STORE(local.leaves_alone, 1);
    STORE(local.must_leave, 1);
    STORE(local.is_leaving, 1);
    leave_exact(thread->group, REASON_RECORDER_SILENT);
}

void leave_before_call(struct thread *thread, struct call *call, enum leave_reason reason) {
    if (!thread->is_guest && (!LOAD(local.is_leaving) || let_go_of_rings(thread))) {
        restart_call(thread);
        release_token(thread, RELEASE_AND_WAKE);
        enum answer answer = ask_recorder(thread, REQUEST_LEAVE, reason, 0, 0);
        acquire_token(thread);
        if (answer == ANSWER_DONE || LOAD(local.is_leaving)) {
            return;
        }
        if (can_restore_code()) {
            return leave_alone(thread);
        }
        set_pc(&thread->registers, pc_of(&thread->registers) + SYSCALL_INSTRUCTION_BYTES);
    }
    /* With rewritten code or a shadow left, the agent has to stay. It can pass on a filter, and must refuse the rest.
     */
    leave_exact(thread->group, REASON_UNSUPPORTED);
    settings.keeps_socket_calls |= reason == LEAVE_SECCOMP;
    finish_call(thread, call,
                reason == LEAVE_SECCOMP            ? pass_to_kernel(call)
                : reason == LEAVE_TOO_MANY_THREADS ? -EAGAIN
                                                   : -ENOSYS);
}

static void kick_others(void) {
    for (u32 index = 0; index < local.thread_limit; index++) {
        struct thread *other = thread_block(index);
        if (other->is_visible && !other->is_guest && !other->is_at_exit_door) {
            kick_thread(other);
        }
    }
}

static bool has_guest(void) {
    for (u32 index = 0; index < local.thread_limit; index++) {
        if (thread_block(index)->is_guest && LOAD(thread_block(index)->occupied)) {
            return true;
        }
    }
    return false;
}

static void restore_actions(const struct thread *thread) {
    /* Ignoring a signal discards the pending ones: no tick or kick may outlive the agent's handler. */
    for (u32 index = 0; index < local.thread_limit; index++) {
        if (!thread_block(index)->is_guest) {
            drop_signal_timer(thread_block(index), TICK_SIGNAL);
        }
    }
    const struct signal_action ignoring = {.handler = IGNORING_HANDLER};
    kernel(rt_sigaction, TICK_SIGNAL, &ignoring, 0, sizeof ignoring.mask);
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        uninstall_action(thread, number);
    }
}

static void meet_other_threads(struct thread *thread) {
    thread->is_at_exit_door = true;
    bool is_host = ADD(local.threads_at_exit_door, 1) == 1;
    wake_sleepers(&local.threads_at_exit_door, 1);
    if (!is_host) {
        while (!LOAD(local.has_left)) {
            sleep_on(&local.has_left, 0, SECOND_NS);
        }
        return;
    }
    u64 patience_ns = LOAD(local.leaves_alone) ? 0 : KICK_AFTER_NS;
    for (u32 arrived; (arrived = LOAD(local.threads_at_exit_door)) < LOAD(local.live_threads);) {
        if (!sleep_on(&local.threads_at_exit_door, arrived, patience_ns)) {
            kick_others();
            patience_ns = KICK_INTERVAL_NS;
        }
    }
    if (LOAD(local.leaves_alone)) {
        restore_code();
    }
    restore_actions(thread);
    /* A guest stays, and may be half-way through a record. */
    if (!has_guest()) {
        drop_buffer();
    }
    restore_limits(visit_own_memory(NULL));
    STORE(local.has_left, 1);
    wake_sleepers(&local.has_left, MAX_THREADS);
    STORE(this_process()->state, PROCESS_ENDED);
    ring_doorbell();
}

/* The kernel will run the handler as soon as the thread has left. */
static void heed_pending_signal(struct thread *thread) {
    u64 pending = 0;
    if (thread->cut_call.pc) {
        kernel(rt_sigpending, &pending, sizeof pending);
    }
    for (pending &= ~thread->mask; pending; pending &= pending - 1) {
        const struct signal_action *action = &thread->actions[__builtin_ctzl(pending)];
        if (action->handler > IGNORING_HANDLER) {
            end_cut_call(thread, action);
        }
    }
}

RARE void leave_agent(struct thread *thread) {
    take_vectors(thread);
    set_real_mask(~0UL);
    if (thread->held_signal) {
        requeue_signal(thread, (const siginfo_t *)thread->held_info);
    }
    release_all_code();
    kernel(timer_delete, thread->timer);
    release_token(thread, RELEASE_AND_WAKE);
    drop_large_scratch(thread);
    meet_other_threads(thread);
    requeue_deferred_signals(thread);
    set_instruction_traps(thread, false);
    kernel(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0, 0, 0);
    kernel(set_tid_address, thread->clear_tid_address);
    if (thread->rseq_address && !settings.only_observes) {
        kernel(rseq, thread->rseq_address, thread->rseq_bytes, 0, thread->rseq_signature);
    }
    heed_pending_signal(thread);
    unhook_thread(thread);
}
