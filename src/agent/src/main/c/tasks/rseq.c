/*
 * Restartable sequences. They are off in a process that may be exact, since the kernel would write and jump unseen.
 *
 * One that is only observed keeps them. The kernel aborts a sequence before any handler runs, the agent's included, and
 * no sequence holds a system call, so the agent never meets a thread inside one.
 */
#include "tasks/tasks.h"
#include "calls/calls.h"

#define RSEQ_FLAG_UNREGISTER 1
#define RSEQ_CPU_UNKNOWN 0xffffffff

static void unregister(const struct thread *thread) {
    kernel(rseq, thread->rseq_address, thread->rseq_bytes, RSEQ_FLAG_UNREGISTER, thread->rseq_signature);
}

static void note_area(struct thread *thread, const u64 arguments[6]) {
    thread->rseq_address = arguments[2] & RSEQ_FLAG_UNREGISTER ? 0 : arguments[0];
    thread->rseq_bytes = (u32)arguments[1];
    thread->rseq_signature = (u32)arguments[3];
}

void adopt_rseq(struct thread *thread) {
    if (thread->rseq_address && !settings.only_observes) {
        unregister(thread);
        STORE(local.had_rseq, 1);
    }
}

RARE void register_rseq(struct thread *thread, struct call *call) {
    long result = pass_to_kernel(call);
    if (result == 0) {
        note_area(thread, call->arguments);
    }
    finish_call(thread, call, result);
}

/* The area lies in memory that whoever waits for the thread's end may free at once, while the thread still runs here.
 */
void end_rseq(const struct thread *thread) {
    if (thread->rseq_address && settings.only_observes) {
        unregister(thread);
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
    note_area(thread, a);
    finish_with_output(thread, call, a[0], unregistered, sizeof unregistered);
}
