/* The ways in which a call ends for the program. */
#include "calls/calls.h"
#include "log/log.h"
#include <linux/mman.h>

/* A shared page's mark as written goes with its place in the page table (see sharing.c). */
static bool may_evict_pages(const struct call *call) {
    return (call->number == __NR_madvise && (u32)call->arguments[2] == MADV_PAGEOUT) ||
           call->number == __NR_process_madvise || call->number == __NR_remap_file_pages;
}

static bool changes_namespaces(const struct call *call) {
    return call->number == __NR_unshare || call->number == __NR_setns;
}

bool has_aftermath(const struct call *call) {
    return may_evict_pages(call) || changes_namespaces(call);
}

void finish_call(struct thread *thread, struct call *call, long result) {
    if (UNLIKELY(may_evict_pages(call))) {
        STORE(local.has_lost_shared_writes, 1);
    }
    if (UNLIKELY(changes_namespaces(call))) {
        local.has_unshared = 1;
    }
    call->result = result;
    copy_outputs_back(thread, call);
    if (!log_call(thread, call) && !call->reads_clock) {
        observe_call(thread, call, OBSERVED_CALL);
    }
    set_call_result(&thread->registers, (u64)call->result);
    thread->is_at_call = false;
}

RARE void finish_rare_call(struct thread *thread, struct call *call, long result) {
    finish_call(thread, call, result);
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
