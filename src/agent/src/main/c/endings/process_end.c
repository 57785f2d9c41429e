/* The end of a process, by exit or by a signal. */
#include "endings/endings.h"
#include "log/log.h"
#include "requests/requests.h"
#include "token/token.h"

/*
 * As the kernel does for all but a process's last thread, since the word may be in shared memory. The C library's lies
 * in the thread's own control block, where only a core dump would see it, and needs it as it is.
 */
static void clear_id_for_others(struct thread *thread, const struct thread *ending) {
    if (local.live_threads > 1 && !ending->is_guest &&
        ending->clear_tid_address - thread_pointer_of(&ending->registers) >= PAGE_BYTES) {
        clear_thread_id(thread, ending->clear_tid_address);
    }
}

static bool needs_checkpoint_after_failure(struct thread *thread) {
    return ask_recorder(thread, REQUEST_FAILING_EXIT, local.has_caught_crash, 0, 0) == ANSWER_DONE &&
           thread->answer_value;
}

/* Returns without the token. All but the fault signals are blocked. */
void end_process(struct thread *thread, enum end_kind kind, u32 code, bool is_crash) {
    struct process *process = this_process();
    if (thread->is_guest) {
        return end_guest(thread);
    }
    if (!SWAP_IF(local.is_dying, 0, thread->tid) && LOAD(local.is_dying) != thread->tid) {
        /* Another thread that ran free came first, and this one waits for the end as all others do. */
        release_token(thread, RELEASE_AND_WAKE);
        acquire_token(thread);
    }
    await_soloist(thread);
    process->has_exact_end = thread->mode == MODE_HOLDER && is_logging(thread);
    process->end_code = code;
    process->end_pc = pc_of(&thread->registers);
    process->end_tid = thread->tid;
    process->end_after_stop_ns =
        local.asked_to_stop_ns && !local.has_caught_crash ? monotonic_ns(thread) - local.asked_to_stop_ns + 1 : 0;
    STORE(process->end_kind, kind);
    /* Under the daemon, no replay would verify that checkpoint and no report would need it. */
    bool is_quiet_end = kind == END_EXIT && !code && !process->has_exact_end && !settings.waits_for_recorder;
    bool wants_checkpoint = is_crash || (local.checkpoint_at_exit && !is_quiet_end);
    if (wants_checkpoint || (kind == END_EXIT && code)) {
        release_token(thread, RELEASE_AND_WAKE);
        if (wants_checkpoint || needs_checkpoint_after_failure(thread)) {
            ask_recorder(thread, REQUEST_FINAL_CHECKPOINT, 0, 0, 0);
        }
        acquire_token(thread);
    }
    for (u32 index = 0; process->shares_memory && index < local.thread_limit; index++) {
        if (thread_block(index)->is_visible) {
            release_robust_futexes(thread, thread_block(index)->tid);
            clear_id_for_others(thread, thread_block(index));
        }
    }
    LOG_WORDS(thread, EVENT_PROCESS_END, process->serial, kind, code);
    if (thread->mode == MODE_HOLDER) {
        thread->group->last_thread = 0;
    }
    /* Marked before the token goes, so that no checkpoint includes a process that the stream has ended. */
    STORE(process->has_logged_end, 1);
    release_token(thread, RELEASE_AND_WAKE);
    STORE(process->state, PROCESS_ENDED);
    ring_doorbell();
}
