/* The ways in which a call ends for the program. */
#include "calls/calls.h"
#include "log/log.h"

void finish_call(struct thread *thread, struct call *call, long result) {
    call->result = result;
    copy_outputs_back(thread, call);
    if (!log_call(thread, call) && !call->reads_clock) {
        observe_call(thread, call, OBSERVED_CALL);
    }
    set_call_result(&thread->registers, (u64)call->result);
    thread->is_at_call = false;
}

void finish_with_output(struct thread *thread, struct call *call, u64 address, const void *value, u64 bytes) {
    u8 *copy = address ? allocate_scratch(thread, bytes, sizeof(u64)) : NULL;
    if (copy) {
        add_piece_in_place(thread, address, bytes);
        thread->pieces[thread->piece_count - 1].copy = memcpy(copy, value, bytes);
    }
    finish_call(thread, call, 0);
}

/* Puts the thread back before its syscall instruction, so that a signal is delivered first. */
RARE void restart_call(struct thread *thread) {
    log_reach(thread);
    take_vectors(thread);
    set_pc(&thread->registers, call_site(&thread->registers));
    thread->is_at_call = false;
    log_context(thread, EVENT_REGISTERS);
}
