/*
 * Calls by which the kernel writes a process's memory on request: a write to /proc/PID/mem, process_vm_writev, and
 * ptrace's pokes. The recorder works out whose memory that is, holds that process still, and logs what it got.
 */
#include "memory/memory.h"
#include "calls/calls.h"
#include "requests/requests.h"
#include "token/token.h"

bool write_remote_memory(struct thread *thread, struct call *call) {
    enum answer answer = ask_recorder(thread, REQUEST_BEFORE_REMOTE_WRITE, 0, 0, 0);
    if (answer == ANSWER_REFUSED) {
        return false;
    }
    open_shared_memory(thread);
    finish_call(thread, call, pass_to_kernel(call));
    if (answer == ANSWER_DONE) {
        ask_recorder(thread, REQUEST_AFTER_REMOTE_WRITE, (u64)call->result, 0, 0);
    }
    return true;
}
