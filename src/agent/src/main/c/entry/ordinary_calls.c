/* A call that its row in the table describes in full. */
#include "entry/entry.h"
#include "async/async.h"
#include "calls/calls.h"
#include "memory/memory.h"
#include "pages/pages.h"
#include "signals/signals.h"
#include "token/token.h"
#include "x86/judged_calls.h"

static ALWAYS_INLINE long call_without_token(struct thread *thread, struct call *call, bool *was_slow) {
    struct group *group = thread->group;
    u32 handovers = group->handovers;
    bool is_quick = call->row->handling != HANDLING_BLOCKS && !descriptor_blocked_before(call) && !is_referred(call);
    if (call->number == __NR_sched_yield && LOAD(group->waiters)) {
        __atomic_or_fetch(&group->attention, ATTENTION_WAITER, __ATOMIC_SEQ_CST);
    }
    release_token(thread, is_quick ? RELEASE_QUIETLY : RELEASE_AND_WAKE);
    long result = is_referred(call) ? interruptible_judged_call(call->number, call->arguments)
                                    : interruptible_call(call->number, call->arguments);
    *was_slow = LOAD(group->handovers) != handovers;
    acquire_token(thread);
    return result;
}

/* For a call that may block while the kernel writes to the program's own memory. The holder keeps the token. */
RARE long call_in_place(struct thread *thread, const struct call *call) {
    open_shared_memory(thread);
    begin_unknown_call(thread);
    long result = interruptible_call(call->number, call->arguments);
    end_unknown_call(thread);
    return result;
}

static bool is_worth_a_handover(const struct thread *thread, const struct call_row *row) {
    return row->flags & ROW_TAKES_LONG && UNLIKELY(LOAD(thread->group->parallel.is_on)) && local.live_threads == 1;
}

/* A wait with a timeout of zero. */
static bool only_looks(const struct thread *thread, const struct call *call) {
    bool is_epoll = call->number == __NR_epoll_wait || call->number == __NR_epoll_pwait;
    return (is_epoll || call->number == __NR_poll) && (u32)call->arguments[is_epoll ? 3 : 2] == 0 &&
           thread->mode == MODE_HOLDER && may_keep_token(thread);
}

/* The kernel does not fault to the agent's handler. */
static RARE void let_kernel_write(struct thread *thread) {
    for (const struct piece *piece = thread->pieces; piece < thread->pieces + thread->piece_count; piece++) {
        bool is_in_place = !piece->copy || (u64)piece->copy == piece->address;
        if (is_in_place && piece->capacity && (piece->vector_count || overlaps_view(piece->address, piece->capacity))) {
            return open_shared_memory(thread);
        }
    }
}

static RARE bool would_be_misjudged(const struct thread *thread, const struct call *call) {
    call->filtering->needs_own_arguments =
        verdict_on(thread, BY_PROGRAM, call->number, call->arguments) != call->filtering->verdict;
    return call->filtering->needs_own_arguments;
}

void make_call(struct thread *thread, struct call *call) {
    const struct call_row *row = call->row;
    struct temporary_mask mask;
    bool was_slow = false;
    long result;
    if (row->flags & (ROW_CLOSES_DESCRIPTOR | ROW_CLOSES_MANY)) {
        forget_closed_sockets(call);
    }
    if (row->flags & ROW_CLOSES_DESCRIPTOR) {
        forget_closing_descriptor(thread, call);
    } else if (row->flags & (ROW_HAS_DESCRIPTOR | ROW_CHANGES_FILE)) {
        inspect_descriptor(thread, call);
        if (UNLIKELY(call->may_write_remote_memory)) {
            if (write_remote_memory(thread, call)) {
                return;
            }
            note_ordinary_file(call);
        }
    }
    if (UNLIKELY(call->changes_mapped_file)) {
        await_lone_runners(thread);
    }
    call->keeps_token = row->handling == HANDLING_PLAIN && !is_worth_a_handover(thread, row) && !is_referred(call);
    bool is_redirected = !settings.only_observes;
    u32 name_room = is_redirected ? 0 : room_for_name(call);
    if (is_redirected && row->outputs[0].shape != SHAPE_NONE) {
        redirect_outputs(thread, call);
        if (UNLIKELY(views.is_guarded)) {
            let_kernel_write(thread);
        }
    }
    bool has_mask = row->flags & (ROW_HAS_MASK | ROW_HAS_INDIRECT_MASK) && prepare_temporary_mask(call, &mask);
    if (UNLIKELY(call->filtering) && would_be_misjudged(thread, call)) {
        return;
    }
    if (has_mask && has_deferred_signal(thread, mask.asked)) {
        result = -EINTR;
    } else if (call->stream && call->number == __NR_copy_file_range) {
        /* Data that never passes through memory could not be printed again, and every caller has a fallback. */
        result = -EXDEV;
    } else if (UNLIKELY(thread->writes_in_place)) {
        result = call_in_place(thread, call);
    } else if (call->keeps_token || call->changes_mapped_file || (!is_referred(call) && only_looks(thread, call))) {
        result = interruptible_call(call->number, call->arguments);
    } else {
        result = call_without_token(thread, call, &was_slow);
        if (UNLIKELY(LOAD(local.is_leaving))) {
            result = hide_kick(thread, call, result);
        }
    }
    if (UNLIKELY(result == -CALL_NOT_MADE ||
                 (result == -EINTR && was_interrupted_by_agent(thread, has_mask ? mask.asked : thread->mask)))) {
        restart_call(thread);
        return;
    }
    if (UNLIKELY(result == -EINVAL) && has_context_moved(thread, call)) {
        return restart_call(thread);
    }
    /* A call on an asynchronous interface may have a result and have let a signal in. */
    if (has_mask && (result == -EINTR || is_held_signal_blocked(thread))) {
        adopt_temporary_mask(thread, &mask);
    }
    if (!is_redirected) {
        find_outputs_in_place(thread, call, result, name_room);
    }
    finish_call(thread, call, result);
    if (row->flags) {
        note_descriptor_use(thread, call, was_slow);
        if (row->flags & (ROW_CLOSES_DESCRIPTOR | ROW_CLOSES_MANY)) {
            forget_closed_sockets(call);
        } else {
            note_socket_use(thread, call);
        }
    }
}

/* It cannot block, and has nothing but a result. */
static bool is_bare(const struct call *call) {
    const struct call_row *row = call->row;
    return row->handling == HANDLING_PLAIN && !(row->flags & ~ROW_HAS_DESCRIPTOR) &&
           row->outputs[0].shape == SHAPE_NONE && !has_aftermath(call);
}

bool make_quick_call(struct thread *thread, struct call *call) {
    if (!is_bare(call)) {
        return use_quick_socket(thread, call);
    }
    long result = interruptible_call(call->number, call->arguments);
    if (UNLIKELY(result == -CALL_NOT_MADE || (result == -EINTR && was_interrupted_by_agent(thread, thread->mask)))) {
        restart_call(thread);
    } else if (UNLIKELY(!log_bare_call(thread, call, result))) {
        finish_rare_call(thread, call, result);
    }
    return true;
}
