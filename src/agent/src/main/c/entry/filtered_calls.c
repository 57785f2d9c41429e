/*
 * A call of the program that its filters may not allow. Whatever the verdict, the kernel gets the call too, so it is
 * the kernel that kills, logs and notifies.
 */
#include "entry/sandbox.h"

#include "log/log.h"
#include "resume/resume.h"
#include "signals/signals.h"
#include "tasks/tasks.h"
#include "token/token.h"

static siginfo_t describe_offence(const struct thread *thread, const struct call *call, u32 verdict) {
    siginfo_t info = {.si_signo = SIGSYS, .si_code = SYS_SECCOMP, .si_errno = (int)(verdict & SECCOMP_RET_DATA)};
    info.si_call_addr = (void *)pc_of(&thread->registers);
    info.si_syscall = (int)call->number;
    info.si_arch = NATIVE_AUDIT_ARCH;
    return info;
}

/* The call has no event, and leaves the registers as they are. */
static void pass_over_call(struct thread *thread) {
    log_reach(thread);
    take_vectors(thread);
    thread->is_at_call = false;
    log_context(thread, EVENT_REGISTERS);
}

static void trap(struct thread *thread, const struct call *call, u32 verdict) {
    const siginfo_t info = describe_offence(thread, call, verdict);
    thread->expects_seccomp_trap = true;
    judged_call(call->number, call->arguments);
    thread->expects_seccomp_trap = false;
    pass_over_call(thread);
    deliver_fault(thread, &info, SIGNAL_HERE);
}

static NORETURN void kill_process(struct thread *thread, const struct call *call, u32 verdict) {
    bool is_strict = filter_numbered(thread->filter)->stands_for_strict_mode;
    const siginfo_t info = is_strict ? (siginfo_t){.si_signo = SIGKILL} : describe_offence(thread, call, verdict);
    pass_over_call(thread);
    record_death(thread, &info, SIGNAL_HERE, true);
    if (is_strict) {
        requeue_signal(thread, &info);
    }
    make_fatal_call(thread);
}

/* They have ended for the program, but the kernel would not yet take this thread for the last. */
static void await_ended_threads(const struct thread *thread) {
    for (u32 index = 0; index < local.thread_limit; index++) {
        struct thread *other = thread_block(index);
        if (other != thread && !other->is_guest) {
            sleep_on(&other->occupied, 1, SECOND_NS);
        }
    }
}

static void kill_thread(struct thread *thread, const struct call *call, u32 verdict) {
    if (!apply_mask(~FAULT_SIGNALS)) {
        return restart_call(thread);
    }
    if (!thread->is_guest) {
        if (ADD(local.live_threads, -1U) != 0) {
            log_reach(thread);
            end_thread(thread);
            judged_call(call->number, call->arguments);
        }
        await_ended_threads(thread);
    }
    kill_process(thread, call, verdict);
}

static bool is_ordinary(const struct call_row *row) {
    return row->handling == HANDLING_PLAIN || row->handling == HANDLING_MAY_BLOCK || row->handling == HANDLING_BLOCKS;
}

/* If the filters would tell the agent's pointers and counts from the program's, the kernel gets the program's. */
static void make_ordinary_call(struct thread *thread, struct call *call, u32 verdict, bool refers) {
    struct filtering filtering = {.verdict = verdict, .is_referred = refers};
    const struct call as_made = *call;
    call->filtering = &filtering;
    make_call(thread, call);
    if (!filtering.needs_own_arguments) {
        call->filtering = NULL;
        return;
    }
    *call = as_made;
    reset_scratch(thread);
    if (call->row->flags & (ROW_HAS_MASK | ROW_HAS_INDIRECT_MASK)) {
        leave_before_call(thread, call, LEAVE_FILTERED_CALL);
    } else {
        make_unknown_call(thread, call);
    }
}

static bool make_allowed_call(struct thread *thread, struct call *call, u32 verdict) {
    if (is_ordinary(call->row)) {
        bool would_go_unlogged = action_in(verdict) == SECCOMP_RET_LOG &&
                                 verdict_on(thread, BY_AGENT, call->number, call->arguments) != verdict;
        make_ordinary_call(thread, call, verdict, would_go_unlogged);
        return true;
    }
    if (call->row->handling != HANDLING_SPECIAL || may_make_stand_ins(thread, call)) {
        return false;
    }
    leave_before_call(thread, call, LEAVE_FILTERED_CALL);
    return true;
}

/* To a supervisor or a tracer, who may take any time and give any answer. The agent's own work could not follow that.
 */
static bool refer_call(struct thread *thread, struct call *call, u32 verdict) {
    if (call->row->handling == HANDLING_FALLBACK || call->number == __NR_execve || call->number == __NR_execveat) {
        return false;
    }
    if (is_ordinary(call->row)) {
        make_ordinary_call(thread, call, verdict, true);
    } else {
        leave_before_call(thread, call, LEAVE_FILTERED_CALL);
    }
    return true;
}

RARE bool make_filtered_call(struct thread *thread, struct call *call) {
    u32 verdict = verdict_on(thread, BY_PROGRAM, call->number, call->arguments);
    switch (action_in(verdict)) {
    case SECCOMP_RET_ALLOW:
    case SECCOMP_RET_LOG:
        return make_allowed_call(thread, call, verdict);
    case SECCOMP_RET_TRACE:
    case SECCOMP_RET_USER_NOTIF:
        return refer_call(thread, call, verdict);
    case SECCOMP_RET_ERRNO:
        finish_rare_call(thread, call, judged_call(call->number, call->arguments));
        return true;
    case SECCOMP_RET_TRAP:
        trap(thread, call, verdict);
        return true;
    case SECCOMP_RET_KILL_THREAD:
        kill_thread(thread, call, verdict);
        return true;
    default:
        kill_process(thread, call, verdict);
    }
}
