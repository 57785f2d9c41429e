/*
 * Exec wipes out the agent, so the recorder is asked to wait for the new program with ptrace and inject it again. The
 * token is kept, as the call may fail; after a success the recorder frees it. A guest leaves the recording first,
 * because the process that it visits lives on.
 */
#include "tasks/tasks.h"
#include "calls/calls.h"
#include "endings/endings.h"
#include "log/log.h"
#include "requests/requests.h"
#include "signals/signals.h"
#include "token/token.h"
#include <linux/fcntl.h>

/* The new program inherits the mask and what is ignored, so for a moment the kernel must have the program's own. */
static long exec_with_real_state(struct thread *thread, const struct call *call) {
    long result = -CALL_NOT_MADE;
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        if (SIGNAL_BIT(number) & RESERVED_SIGNALS && thread->actions[number - 1].handler == IGNORING_HANDLER) {
            if (LOAD(local.soloist) == thread->tid) {
                await_other_threads(thread);
            }
            restore_action(thread, number);
        }
    }
    set_instruction_traps(thread, false);
    if (!(thread->mask & RESERVED_SIGNALS) || apply_mask(thread->mask)) {
        requeue_deferred_signals(thread);
        result = interruptible_call(call->number, call->arguments);
    }
    set_real_mask(~RESERVED_SIGNALS);
    thread->mask_is_stale = true;
    lock_actions(thread);
    for (int number = 1; number <= SIGNAL_COUNT; number++) {
        if (SIGNAL_BIT(number) & RESERVED_SIGNALS) {
            install_action(thread, number);
        }
    }
    unlock_actions(thread);
    return result;
}

void exec_program(struct thread *thread, struct call *call) {
    bool is_relative = call->number == __NR_execveat;
    u64 directory = is_relative ? call->arguments[0] : (u64)AT_FDCWD, path = call->arguments[is_relative];
    /* A search along PATH mostly fails, and need not trouble the recorder. */
    if (!is_relative && kernel(access, path, 0) == -ENOENT) {
        return finish_call(thread, call, -ENOENT);
    }
    bool is_solo = !thread->is_guest && LOAD(local.live_threads) > 1;
    if (is_solo && !begin_solo(thread)) {
        return restart_call(thread);
    }
    log_reach(thread);
    if (thread->mode == MODE_FREE) {
        call->result = 0;
        observe_call(thread, call, OBSERVED_UNFINISHED_CALL);
    }
    if (thread->is_guest) {
        withdraw_thread(thread);
    }
    enum answer answer = ask_recorder(thread, REQUEST_EXEC, directory, path, thread->is_guest);
    if (answer == ANSWER_NONE && local.slot != NO_SLOT) {
        ADD(arena.unseen_execs, 1);
        SWAP_IF(this_process()->end_tid, 0, thread->is_guest ? 0 : thread->tid);
    }
    if (answer != ANSWER_DONE) {
        restore_limits(0);
    }
    long result = exec_with_real_state(thread, call);
    SWAP_IF(this_process()->end_tid, thread->tid, 0);
    make_room(0);
    if (answer != ANSWER_NONE) {
        ask_recorder(thread, REQUEST_EXEC_FAILED, 0, 0, 0);
    }
    if (is_solo) {
        end_solo(thread);
    }
    if (thread->is_guest) {
        acquire_token(thread);
        announce_thread(thread);
    }
    if (result == -CALL_NOT_MADE) {
        return restart_call(thread);
    }
    finish_call(thread, call, result);
}
