/* Faults that the guard on shared pages causes, and the calls that need it lifted (see pages/pages.h). */
#include "entry/entry.h"
#include "log/log.h"
#include "pages/pages.h"
#include "resume/resume.h"
#include "token/token.h"
#include <linux/futex.h>

bool is_guard_fault(const siginfo_t *info, const struct ucontext *context) {
    const struct view *view =
        info->si_signo == SIGSEGV && info->si_code == SEGV_ACCERR ? view_at((u64)info->si_addr) : NULL;
    return view && (view->protection & faulting_access(context));
}

/* The holder's access needs no event. It is made again when the handler returns. */
void let_access_through(struct thread *thread, u64 address) {
    struct group *group = thread->group;
    const struct view *view = view_at(address);
    if (thread->mode != MODE_HOLDER || LOAD(group->state) != GROUP_EXACT) {
        if (thread->mode != MODE_FREE) {
            leave_exact(group, REASON_UNSUPPORTED);
        }
        return lift_guard();
    }
    if (is_closed(address)) {
        return stop_keeping_pages_closed(group);
    }
    struct page_range range = pages_around(view, address);
    if (!widen_to_hot_range(group, &range)) {
        await_lone_runners(thread);
        make_hot(group, view, range);
        widen_to_hot_range(group, &range);
    }
    if (!open_hot_pages() || !open_hot_range(view, range)) {
        give_up_guard(group);
    }
}

/* Replay finds the moment as the first such access to the page since the last event. */
NORETURN void on_touch(struct thread *thread, u64 address, bool is_write) {
    note_run_end(thread, RUN_ENDS_AT_TOUCH);
    thread->touch = (struct touch){address, pc_of(&thread->registers), is_write};
    log_touch(thread);
    resume_program(thread);
}

void end_step(struct thread *thread, struct ucontext *context, bool is_in_program) {
    thread->is_stepping = false;
    end_single_step(context);
    if (context_pc(context) == thread->touch.pc || !is_in_program) {
        /* A repeated instruction has done one round. The thread keeps the token for the rest. */
        return stop_keeping_pages_closed(thread->group);
    }
    capture_context(thread, context);
    thread->entries++;
    note_run_end(thread, RUN_ENDS_AT_STEP);
    LOG_WORDS(thread, EVENT_STEP, pc_of(&thread->registers));
    resume_program(thread);
}

static bool has_argument_in_view(const struct call *call) {
    for (unsigned i = 0; i < MIN(call->row->argument_count, COUNT_OF(call->arguments)); i++) {
        if (view_at(call->arguments[i])) {
            return true;
        }
    }
    return false;
}

/* The kernel gets the program's own pointers in a special call. Others are about mappings, or want a writable one. */
bool needs_guard_lifted(const struct call *call) {
    const u64 *a = call->arguments;
    switch (call->number) {
    case __NR_mmap:
        return a[3] & MAP_FIXED && overlaps_view(a[0], a[1]);
    case __NR_mremap:
        return overlaps_view(a[0], a[1]) || (a[3] & MREMAP_FIXED && overlaps_view(a[4], a[2]));
    case __NR_munmap:
    case __NR_mprotect:
    case __NR_pkey_mprotect:
    case __NR_madvise:
        return overlaps_view(a[0], a[1]);
    case __NR_clone:
    case __NR_clone3:
    case __NR_fork:
    case __NR_vfork:
    case __NR_execve:
    case __NR_execveat:
    case __NR_shmat:
    case __NR_shmdt:
    case __NR_userfaultfd:
    case __NR_vmsplice:
    case __NR_io_setup:
    case __NR_io_uring_setup:
        return true;
    case __NR_futex:
        if ((a[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_REQUEUE_PI || (a[1] & FUTEX_CMD_MASK) == FUTEX_CMP_REQUEUE_PI) {
            return has_argument_in_view(call);
        }
        __attribute__((fallthrough));
    default:
        return call->row->handling == HANDLING_SPECIAL && has_argument_in_view(call);
    }
}
