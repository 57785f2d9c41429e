/* A system call of the program, from its row in the table to its event. */
#include "core/footprint.h"
#include "token/guests.h"
#include "log/log.h"
#include "calls/outputs.h"
#include "entry/probes.h"
#include "memory/patched_pages.h"
#include "signals/signals.h"
#include "x86/window.h"
#include "x86/xsave.h"
#include <asm/prctl.h>
#include <linux/fcntl.h>
#include <linux/prctl.h>

static ALWAYS_INLINE const struct call_row *find_row(const struct call *call) {
    static const struct call_row beyond_the_table = {.handling = HANDLING_FALLBACK, .argument_count = 6};
    if ((u64)call->number >= DIRECT_ROWS) {
        return &beyond_the_table;
    }
    const struct call_row *row = &settings.rows[call->number];
    for (u32 i = 0; i < row->variant_count;) {
        const struct call_row *variant = &settings.rows[row->first_variant + i++];
        if (((u32)call->arguments[row->selector_argument] & row->selector_mask) == variant->selector_value) {
            row = variant;
            i = 0;
        }
    }
    return row;
}

void finish_call(struct thread *thread, struct call *call, long result) {
    call->result = result;
    copy_outputs_back(thread, call);
    log_call(thread, call);
    thread->registers.rax = (u64)call->result;
    thread->is_at_call = false;
}

/* Puts the thread back before its syscall instruction, so that a signal is delivered first. */
RARE void restart_call(struct thread *thread) {
    log_reach(thread);
    take_vectors(thread);
    thread->registers.rip -= SYSCALL_INSTRUCTION_BYTES;
    thread->is_at_call = false;
    log_context(thread, EVENT_REGISTERS);
}

static ALWAYS_INLINE long call_without_token(struct thread *thread, struct call *call, bool *was_slow) {
    struct group *group = thread->group;
    u32 handovers = group->handovers;
    bool is_quick = call->row->handling == HANDLING_MAY_BLOCK && !descriptor_blocked_before(call);
    if (call->number == __NR_sched_yield && LOAD(group->waiters)) {
        __atomic_or_fetch(&group->attention, ATTENTION_WAITER, __ATOMIC_SEQ_CST);
    }
    release_token(thread, is_quick ? RELEASE_QUIETLY : RELEASE_AND_WAKE);
    long result = interruptible_call(call->number, call->arguments);
    *was_slow = LOAD(group->handovers) != handovers;
    acquire_token(thread);
    return result;
}

static ALWAYS_INLINE void make_call_inline(struct thread *thread, struct call *call) {
    const struct call_row *row = call->row;
    struct temporary_mask mask;
    bool was_slow = false;
    long result;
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
    if (row->outputs[0].shape != SHAPE_NONE) {
        redirect_outputs(thread, call);
    }
    bool has_mask = row->flags & (ROW_HAS_MASK | ROW_HAS_INDIRECT_MASK) && prepare_temporary_mask(call, &mask);
    if (has_mask && has_deferred_signal(thread, mask.asked)) {
        result = -EINTR;
    } else if (call->stream && call->number == __NR_copy_file_range) {
        /* Data that never passes through memory could not be printed again, and every caller has a fallback. */
        result = -EXDEV;
    } else if (row->handling == HANDLING_PLAIN || thread->writes_in_place || call->changes_mapped_file) {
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
    if (has_mask && result == -EINTR) {
        adopt_temporary_mask(thread, &mask);
    }
    finish_call(thread, call, result);
    if (UNLIKELY(call->number == __NR_unshare || call->number == __NR_setns)) {
        local.has_unshared = 1;
    }
    if (row->flags) {
        note_descriptor_use(thread, call, was_slow);
    }
}

void make_call(struct thread *thread, struct call *call) {
    make_call_inline(thread, call);
}

/* The recorder finds out which pages the call changed. Nobody else may run meanwhile. */
static RARE void make_unknown_call(struct thread *thread, struct call *call) {
    bool is_recorded = thread->mode == MODE_HOLDER;
    ADD(arena.unknown_calls[MIN((u64)call->number, (u64)COUNTED_CALLS - 1)], 1);
    if (is_recorded) {
        ask_recorder(thread, REQUEST_BEFORE_UNKNOWN, 0, 0, 0);
    }
    long result = interruptible_call(call->number, call->arguments);
    if (result == -CALL_NOT_MADE) {
        restart_call(thread);
        return;
    }
    finish_call(thread, call, result);
    if (is_recorded && result != -ENOSYS) {
        ask_recorder(thread, REQUEST_AFTER_UNKNOWN, 0, 0, 0);
    }
}

/* GS is the agent's, and the program believes it is zero. */
static void control_segments(struct thread *thread, struct call *call) {
    const u64 zero = 0;
    if ((u32)call->arguments[0] == ARCH_SET_FS) {
        finish_call(thread, call, pass_to_kernel(call));
        save_context(thread);
        __asm__ volatile("rdfsbase %0" : "=r"(thread->registers.fs));
        log_context(thread, EVENT_REGISTERS);
    } else if ((u32)call->arguments[0] == ARCH_GET_GS) {
        finish_with_output(thread, call, call->arguments[1], &zero, sizeof zero);
    } else if (call->arguments[1] == 0) {
        finish_call(thread, call, 0);
    } else {
        leave_before_call(thread, call, LEAVE_GS_BASE);
    }
}

void finish_with_output(struct thread *thread, struct call *call, u64 address, const void *value, u64 bytes) {
    u8 *copy = address ? allocate_scratch(thread, bytes, sizeof(u64)) : NULL;
    if (copy) {
        add_piece_in_place(thread, address, bytes);
        thread->pieces[thread->piece_count - 1].copy = memcpy(copy, value, bytes);
    }
    finish_call(thread, call, 0);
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

static RARE void make_special_call(struct thread *thread, struct call *call) {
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
        if ((u32)call->arguments[0] > ARCH_GET_GS) {
            return report_components(thread, call);
        }
        return control_segments(thread, call);
    case __NR_prctl:
        if ((u32)call->arguments[0] != PR_SET_SECCOMP) {
            return control_tsc(thread, call);
        }
        return leave_before_call(thread, call, LEAVE_SECCOMP);
    case __NR_seccomp:
        return leave_before_call(thread, call, LEAVE_SECCOMP);
    case __NR_io_setup:
    case __NR_io_uring_setup:
        return leave_before_call(thread, call, LEAVE_ASYNCHRONOUS_IO);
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
        change_memory(thread, call);
        return update_patched_pages(call);
    }
}

/* Field by field, because the compiler would clear the whole call with a slow string instruction. */
static ALWAYS_INLINE void begin_call(struct thread *thread, struct call *call) {
    const struct registers *registers = &thread->registers;
    call->number = (int)registers->rax;
    call->arguments[0] = registers->rdi;
    call->arguments[1] = registers->rsi;
    call->arguments[2] = registers->rdx;
    call->arguments[3] = registers->r10;
    call->arguments[4] = registers->r8;
    call->arguments[5] = registers->r9;
    call->changes_mapped_file = call->may_write_remote_memory = false;
    call->stream = 0;
    call->row = find_row(call);
    thread->vectors = VECTORS_IN_CPU;
    thread->is_at_call = true;
    thread->entries++;
    thread->cut_call.pc = 0;
    reset_scratch(thread);
}

static ALWAYS_INLINE void end_call(struct thread *thread) {
    settle(thread);
    if (UNLIKELY(thread->vectors == VECTORS_IN_BLOCK)) {
        load_vectors(thread);
        resume_registers(&thread->registers);
    }
}

HOT_PATH NORETURN void on_system_call(struct thread *thread) {
    struct call call;
    begin_call(thread, &call);
    if (UNLIKELY(thread->probed_line_count)) {
        log_reach(thread);
        log_probed_lines(thread);
    }
    if (UNLIKELY(thread->was_trapped)) {
        note_trapped_call(thread);
    }
    /* The interrupted context of a returning handler is not in the registers yet, so its signal has to wait. */
    if (UNLIKELY(thread->interrupted) && call.number != __NR_rt_sigreturn) {
        restart_call(thread);
    } else if (call.row->handling == HANDLING_SPECIAL) {
        make_special_call(thread, &call);
    } else if (call.row->handling == HANDLING_REFUSED) {
        refuse_call(thread, &call);
    } else if (call.row->handling == HANDLING_FALLBACK) {
        make_unknown_call(thread, &call);
    } else {
        make_call_inline(thread, &call);
    }
    end_call(thread);
    __asm__ volatile("jmp leave_system_call" ::: "memory");
    __builtin_unreachable();
}

/* There is no syscall instruction to go back to, so this never blocks or restarts. */
HOT_PATH void on_vdso_call(struct thread *thread) {
    struct call call;
    begin_call(thread, &call);
    read_clock(thread, &call);
    end_call(thread);
}
