/* The hot path: a system call or a vDSO call of the program, from its row in the table to its return. */
#include "entry/entry.h"
#include "async/async.h"
#include "calls/calls.h"
#include "entry/sandbox.h"
#include "log/log.h"
#include "memory/inspection.h"
#include "memory/memory.h"
#include "pages/pages.h"
#include "resume/resume.h"
#include "token/token.h"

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

static RARE void end_run_at_call(struct thread *thread) {
    note_run_end(thread, RUN_ENDS_AT_CALL);
    if (thread->mode == MODE_ALONE) {
        log_reach(thread);
        log_probed_lines(thread);
        rejoin(thread);
    }
}

/* A clock read needs neither, so one between two lone runs is cheap. */
static RARE void show_pages_to_kernel(struct thread *thread, const struct call *call) {
    if (call->row->handling == HANDLING_FALLBACK || needs_guard_lifted(call)) {
        open_shared_memory(thread);
    } else {
        stop_keeping_pages_closed(thread->group);
    }
}

static ALWAYS_INLINE void note_entry(struct thread *thread) {
    thread->vectors = VECTORS_IN_CPU;
    thread->is_at_call = true;
    thread->entries++;
    thread->cut_call.pc = 0;
}

/* Field by field, because the compiler would clear the whole call with a slow string instruction. */
static ALWAYS_INLINE void begin_call(struct thread *thread, struct call *call) {
    const struct registers *registers = &thread->registers;
    call->number = (int)call_number(registers);
    call->arguments[0] = call_argument(registers, 0);
    call->arguments[1] = call_argument(registers, 1);
    call->arguments[2] = call_argument(registers, 2);
    call->arguments[3] = call_argument(registers, 3);
    call->arguments[4] = call_argument(registers, 4);
    call->arguments[5] = call_argument(registers, 5);
    call->keeps_token = call->changes_mapped_file = call->may_write_remote_memory = call->reads_clock = false;
    call->stream = 0;
    call->began_ns = 0;
    call->filtering = NULL;
    call->row = find_row(call);
    note_entry(thread);
    thread->is_in_special_call = call->row->handling == HANDLING_SPECIAL;
    reset_scratch(thread);
}

static ALWAYS_INLINE void end_call(struct thread *thread) {
    if (UNLIKELY(!is_settled(thread))) {
        settle(thread);
    }
    thread->is_at_call = false;
    if (UNLIKELY(thread->vectors == VECTORS_IN_BLOCK)) {
        load_vectors(thread);
        resume_registers(&thread->registers);
    }
}

/* It holds the token, and none of the steps that make_any_call begins with applies. */
static ALWAYS_INLINE bool is_undisturbed(const struct thread *thread) {
    return !((thread->mode ^ MODE_HOLDER) | thread->run_began_ns | views.is_guarded | thread->probed_line_count |
             thread->was_trapped | thread->interrupted | rings.count | inspected.hides_write_access);
}

/* A function of its own, so that the quick calls keep their registers and lie in few cache lines. */
static OUT_OF_LINE HOT_PATH NORETURN void make_any_call(struct thread *thread, struct call *call) {
    if (UNLIKELY(thread->run_began_ns)) {
        end_run_at_call(thread);
    }
    if (UNLIKELY(views.is_guarded)) {
        show_pages_to_kernel(thread, call);
    }
    if (UNLIKELY(thread->probed_line_count)) {
        log_reach(thread);
        log_probed_lines(thread);
    }
    if (UNLIKELY(thread->was_trapped)) {
        note_trapped_call(thread);
    }
    bool opens_maps = false;
    if (UNLIKELY(inspected.count | inspected.offer_count)) {
        prepare_code_for_call(thread, call);
        prepare_own_maps_for(call);
        opens_maps = opens_own_maps(call);
        call->result = -CALL_NOT_MADE;
    }
    if (UNLIKELY(LOAD(rings.count))) {
        prepare_rings_for(thread, call);
    }
    call->began_ns = thread->mode == MODE_FREE ? monotonic_ns(thread) : 0;
    /* The interrupted context of a returning handler is not in the registers yet, so its signal has to wait. */
    if (UNLIKELY(thread->interrupted) && call->number != __NR_rt_sigreturn) {
        restart_call(thread);
    } else if (UNLIKELY(thread->filter) && is_subject_to_filter(thread, call) && make_filtered_call(thread, call)) {
        /* It has had its verdict. */
    } else if (call->row->handling == HANDLING_SPECIAL) {
        make_special_call(thread, call);
    } else if (call->row->handling == HANDLING_REFUSED) {
        refuse_call(thread, call);
    } else if (call->row->handling == HANDLING_FALLBACK) {
        make_unknown_call(thread, call);
    } else {
        make_call(thread, call);
        if (UNLIKELY(opens_maps)) {
            note_own_maps(call->result);
        }
    }
    end_call(thread);
    return_from_system_call();
}

HOT_PATH NORETURN void on_system_call(struct thread *thread) {
    struct call call;
    begin_call(thread, &call);
    if (!is_undisturbed(thread) || needs_verdict(thread, call.number) || !make_quick_call(thread, &call)) {
        GO_ON_IN(make_any_call, thread, &call);
    }
    end_call(thread);
    return_from_system_call();
}

static OUT_OF_LINE void make_any_vdso_call(struct thread *thread) {
    struct call call;
    begin_call(thread, &call);
    if (thread->run_began_ns) {
        end_run_at_call(thread);
    }
    read_clock(thread, &call);
}

/* There is no syscall instruction to go back to, so this never blocks or restarts. */
HOT_PATH void on_vdso_call(struct thread *thread) {
    note_entry(thread);
    thread->is_in_special_call = false;
    if (UNLIKELY(thread->run_began_ns || !read_common_clock(thread))) {
        make_any_vdso_call(thread);
    }
    end_call(thread);
}
