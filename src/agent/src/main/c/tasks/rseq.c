/* Restartable sequences, which are off while the agent is there: the kernel would write and jump unseen. */
#include "tasks/tasks.h"
#include "calls/calls.h"

#define RSEQ_FLAG_UNREGISTER 1
#define RSEQ_CPU_UNKNOWN 0xffffffff

void unregister_rseq(struct thread *thread) {
    if (thread->rseq_address) {
        kernel(rseq, thread->rseq_address, thread->rseq_bytes, RSEQ_FLAG_UNREGISTER, thread->rseq_signature);
        STORE(local.had_rseq, 1);
    }
}

/*
 * glibc decides in the parent whether a new thread registers for rseq, and aborts if that first call fails. A thread
 * that was on its way at the attach is therefore treated like the others: as registered, and at once unregistered.
 */
RARE void refuse_rseq(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    const u32 unregistered[] = {0, RSEQ_CPU_UNKNOWN};
    if (!LOAD(local.had_rseq) || thread->entries != 1 || thread->rseq_address || a[2]) {
        return finish_call(thread, call, -call->row->error);
    }
    thread->rseq_address = a[0];
    thread->rseq_bytes = (u32)a[1];
    thread->rseq_signature = (u32)a[3];
    finish_with_output(thread, call, a[0], unregistered, sizeof unregistered);
}
