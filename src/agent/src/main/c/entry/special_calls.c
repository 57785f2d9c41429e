/* The calls that need code of their own, those that are refused, and those that have no row. */
#include "entry/entry.h"
#include "async/async.h"
#include "calls/calls.h"
#include "entry/sandbox.h"
#include "log/log.h"
#include "memory/inspection.h"
#include "memory/memory.h"
#include "requests/requests.h"
#include "resume/resume.h"
#include "signals/signals.h"
#include "tasks/tasks.h"
#include "token/token.h"
#include <linux/fcntl.h>
#include <linux/prctl.h>

/* The recorder finds out which pages the call changed. Nobody else may run meanwhile. */
RARE void make_unknown_call(struct thread *thread, struct call *call) {
    bool is_recorded = thread->mode == MODE_HOLDER;
    ADD(arena.unknown_calls[MIN((u64)call->number, (u64)COUNTED_CALLS - 1)], 1);
    if (is_recorded) {
        ask_recorder(thread, REQUEST_BEFORE_UNKNOWN, 0, 0, 0);
    }
    long result = call_in_place(thread, call);
    if (result == -CALL_NOT_MADE) {
        restart_call(thread);
        return;
    }
    finish_call(thread, call, result);
    if (is_recorded && result != -ENOSYS) {
        ask_recorder(thread, REQUEST_AFTER_UNKNOWN, 0, 0, 0);
    }
}

RARE void refuse_call(struct thread *thread, struct call *call) {
    if (call->number == __NR_rseq) {
        return refuse_rseq(thread, call);
    }
    finish_call(thread, call, -call->row->error);
}

static void make_processor_call(struct thread *thread, struct call *call) {
    struct control_answer answer = control_processor(thread, call->number, call->arguments);
    if (answer.sets_gs) {
        observe_for_gs(thread);
    }
    if (answer.output_bytes) {
        return finish_with_output(thread, call, call->arguments[1], &answer.output, answer.output_bytes);
    }
    finish_call(thread, call, answer.result);
    if (answer.changes_registers) {
        log_context(thread, EVENT_REGISTERS);
    }
}

/* The kernel may have the agent's word instead. */
static void report_tid_address(struct thread *thread, struct call *call) {
    u64 unused;
    long result = raw_call(call->number, PR_GET_TID_ADDRESS, (u64)&unused, 0, 0, 0, 0);
    if (result != 0 || !call->arguments[1]) {
        return finish_call(thread, call, result ?: -EFAULT);
    }
    finish_with_output(thread, call, call->arguments[1], &thread->clear_tid_address, sizeof(u64));
}

/* The first three arguments are those of readv and writev, and the descriptor decides which of them it is. */
static void splice_memory(struct thread *thread, struct call *call) {
    const struct call_row *own = call->row;
    bool reads = (kernel(fcntl, call->arguments[0], F_GETFL) & O_ACCMODE) == O_RDONLY;
    struct call_row row = settings.rows[reads ? __NR_readv : __NR_writev];
    row.argument_count = own->argument_count;
    call->row = &row;
    make_call(thread, call);
    call->row = own;
}

static void change_mappings(struct thread *thread, struct call *call) {
    bool is_locked = lock_address_space();
    begin_mapping_call(thread);
    change_memory(thread, call);
    end_mapping_call(thread);
    unlock_address_space(is_locked);
    update_patched_pages(call);
    if (LOAD(rings.count)) {
        note_ring_mapping(thread, call);
    }
}

RARE void make_special_call(struct thread *thread, struct call *call) {
    switch (call->number) {
    case __NR_clock_gettime:
    case __NR_gettimeofday:
    case __NR_time:
    case __NR_getcpu:
    case __NR_clock_getres:
        return read_clock(thread, call);
    case __NR_clone:
    case __NR_clone3:
    case __NR_fork:
    case __NR_vfork:
        return clone_task(thread, call);
    case __NR_execve:
    case __NR_execveat:
        return exec_program(thread, call);
    case __NR_exit:
        return exit_thread(thread, call);
    case __NR_exit_group:
        return exit_process(thread, call);
    case __NR_set_tid_address:
        thread->clear_tid_address = call->arguments[0];
        if (thread->watched_pid) {
            kernel(set_tid_address, word_for_kernel(thread));
        }
        return finish_call(thread, call, thread->tid);
    case __NR_set_robust_list:
        thread->robust_list = 0;
        return finish_call(thread, call, pass_to_kernel(call));
    case __NR_rt_sigaction:
        return change_action(thread, call);
    case __NR_rt_sigprocmask:
        return change_mask(thread, call);
    case __NR_rt_sigpending:
        return report_pending(thread, call);
    case __NR_sigaltstack:
        return change_alternate_stack(thread, call);
    case __NR_rt_sigreturn:
        return return_from_handler(thread, call);
    case __NR_process_vm_writev:
    case __NR_ptrace:
        return (void)write_remote_memory(thread, call);
    case __NR_arch_prctl:
        return make_processor_call(thread, call);
    case __NR_prctl:
        if ((u32)call->arguments[0] == PR_GET_TID_ADDRESS) {
            return report_tid_address(thread, call);
        }
        if ((u32)call->arguments[0] == PR_SET_MDWE) {
            forbid_inspection();
            return finish_call(thread, call, pass_to_kernel(call));
        }
        if ((u32)call->arguments[0] != PR_SET_SECCOMP) {
            return make_processor_call(thread, call);
        }
        return enter_seccomp_mode(thread, call);
    case __NR_seccomp:
        return enter_seccomp_mode(thread, call);
    case __NR_io_setup:
    case __NR_io_destroy:
    case __NR_io_submit:
    case __NR_io_cancel:
    case __NR_io_getevents:
    case __NR_io_pgetevents:
    case __NR_io_uring_setup:
    case __NR_io_uring_enter:
    case __NR_io_uring_register:
        return make_asynchronous_call(thread, call);
    case __NR_rseq:
        return register_rseq(thread, call);
    case __NR_userfaultfd:
    case __NR_ioctl:
        /* A mapping can belong to one userfaultfd only, and the program's comes first. */
        stop_write_tracking(thread);
        return make_call(thread, call);
    case __NR_pkey_alloc:
        return finish_call(thread, call, change_key_rights(thread, call));
    case __NR_getrlimit:
    case __NR_setrlimit:
    case __NR_prlimit64:
        return access_limit(thread, call);
    case __NR_mlockall:
    case __NR_munlockall:
        return lock_all(thread, call);
    case __NR_vmsplice:
        return splice_memory(thread, call);
    case __NR_futex:
        return special_futex(thread, call);
    default:
        return change_mappings(thread, call);
    }
}
