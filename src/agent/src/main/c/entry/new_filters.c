/* The program installs a seccomp filter, or enters strict mode. The kernel gets a filter with the agent's prefix. */
#include "entry/sandbox.h"

#include "memory/inspection.h"
#include "memory/memory.h"
#include "resume/resume.h"
#include "token/token.h"
#include <linux/bpf_common.h>
#include <linux/prctl.h>

enum { AF_UNIX = 1, STUB_SOCKET_TYPE = 0x80005, STUB_RECEIVE_FLAGS = 0x40000040 };

struct filter_program {
    u16 length;
    const struct filter_step *steps;
};

static bool punishes(struct filter_program program, int number, u64 a, u64 b, u64 c, u64 d) {
    struct hearing hearing = {.call = {number, NATIVE_AUDIT_ARCH, 0, {a, b, c, d}}};
    return !lets_call_through(run_filter(program.steps, program.length, &hearing));
}

/* The stub's part of the prefix makes its two socket calls fail, so it is only for a filter that would not allow them.
 */
static u32 unneeded_prefix_steps(struct filter_program program) {
    bool objects = punishes(program, __NR_socketpair, AF_UNIX, STUB_SOCKET_TYPE, 0, BOOT_PAGE) ||
                   punishes(program, __NR_recvmsg, 4, BOOT_PAGE + BOOT_MESSAGE, STUB_RECEIVE_FLAGS, 0);
    return objects ? 0 : known_filters.stub_part_length;
}

/* Returns the filter's number, or zero if it cannot be recorded. Its steps may be in the program's memory. */
static u32 add_with_prefix(const struct thread *thread, struct filter_program asked, bool is_strict) {
    u32 length = known_filters.prefix_length + asked.length;
    struct filter_step *steps = length <= BPF_MAXINSNS ? claim_steps(length) : NULL;
    if (!steps) {
        return 0;
    }
    struct filter_step *copy = steps + known_filters.prefix_length;
    if (!read_program(copy, (u64)asked.steps, asked.length * sizeof *copy) || judges_by_address(copy, asked.length)) {
        drop_steps(steps, length);
        return 0;
    }
    memcpy(steps, known_filters.prefix, known_filters.prefix_length * sizeof *steps);
    u32 skipped = unneeded_prefix_steps((struct filter_program){asked.length, copy});
    return add_filter(thread->filter, steps + skipped, length - skipped, is_strict);
}

static bool allows_socket_stand_ins(const struct thread *thread) {
    static const u16 calls[] = {__NR_read,   __NR_write,   __NR_writev,    __NR_recvfrom,
                                __NR_sendto, __NR_sendmsg, __NR_getsockopt};
    for (unsigned i = 0; i < COUNT_OF(calls); i++) {
        if (!always_allows(thread, calls[i])) {
            return false;
        }
    }
    return true;
}

/* Tracking makes the agent repeat a new mapping, and move one in pieces (see memory/merging.c). */
static bool allows_write_tracking(const struct thread *thread) {
    const u64 page = PAGE_BYTES, data = PROT_READ | PROT_WRITE;
    return (!agent_may(thread, mmap, 0, page, data, MAP_PRIVATE | MAP_ANONYMOUS, -1UL) ||
            agent_may(thread, munmap, page, page)) &&
           (!agent_may(thread, mremap, page, page, 2 * page, MREMAP_MAYMOVE) ||
            agent_may(thread, mremap, page, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, 2 * page));
}

static void adopt_filter(struct thread *thread, u32 filter, bool is_for_all) {
    STORE(thread->filter, filter);
    for (u32 index = 0; is_for_all && index < local.thread_limit; index++) {
        if (!thread_block(index)->is_guest) {
            STORE(thread_block(index)->filter, filter);
        }
    }
    settings.keeps_socket_calls |= !allows_socket_stand_ins(thread);
}

static struct filter_program program_of(u32 number) {
    const struct filter *filter = filter_numbered(number);
    return (struct filter_program){(u16)filter->length, known_filters.steps + filter->first_step};
}

/* A positive result is a listener, or else a thread that could not be synchronized. */
static bool is_installed(long result, u64 flags) {
    return result == 0 || (result > 0 && flags & SECCOMP_FILTER_FLAG_NEW_LISTENER);
}

/* No other thread may run between the kernel's change and the agent's, or it would go by the old verdicts. */
static long submit_filter(struct thread *thread, const struct call *call, u32 filter) {
    const struct filter_program real = program_of(filter);
    const u64 *a = call->arguments, flags = call->number == __NR_seccomp ? a[1] : 0;
    const u64 arguments[6] = {a[0], a[1], (u64)&real, a[3], a[4], a[5]};
    bool is_for_all = flags & SECCOMP_FILTER_FLAG_TSYNC && !thread->is_guest && LOAD(local.live_threads) > 1;
    if (!agent_may_call(thread, call->number, arguments)) {
        return -ENOMEM;
    }
    if (is_for_all) {
        if (!begin_solo(thread)) {
            return -CALL_NOT_MADE;
        }
        await_other_threads(thread);
    }
    long result = judged_call(call->number, arguments);
    if (is_installed(result, flags)) {
        adopt_filter(thread, filter, is_for_all);
    }
    if (is_for_all) {
        end_solo(thread);
    }
    return result;
}

static bool is_readable(struct filter_program program) {
    return program.length && program.length <= BPF_MAXINSNS &&
           guarded_checksum(program.steps, program.length * sizeof *program.steps) != GUARD_FAULTED;
}

/* Whatever the pages and their protection. The prefix has no say in these calls. */
static bool allows_inspection(struct filter_program program) {
    struct hearing protecting = {.call = {__NR_mprotect, NATIVE_AUDIT_ARCH}};
    struct hearing asking = {.call = {__NR_prctl, NATIVE_AUDIT_ARCH, 0, {PR_GET_MDWE}}};
    return run_filter(program.steps, program.length, &protecting) == SECCOMP_RET_ALLOW && !protecting.read_arguments &&
           run_filter(program.steps, program.length, &asking) == SECCOMP_RET_ALLOW;
}

static void install_filter(struct thread *thread, struct call *call) {
    struct filter_program asked;
    if (!read_program(&asked, call->arguments[2], sizeof asked) || !is_readable(asked)) {
        /* As libseccomp does on purpose, to learn from the error which flags the kernel has. */
        return finish_rare_call(thread, call, pass_to_kernel(call));
    }
    u32 filter = add_with_prefix(thread, asked, false);
    if (!filter || !allows_inspection(program_of(filter))) {
        forbid_inspection();
    }
    long result = filter ? submit_filter(thread, call, filter) : -ENOMEM;
    if (result == -CALL_NOT_MADE) {
        return restart_call(thread);
    }
    if (result == -ENOMEM) {
        /* The kernel's limit on a whole stack of filters may not be reached without the prefix. */
        return leave_before_call(thread, call, LEAVE_SECCOMP);
    }
    finish_rare_call(thread, call, result);
    if (!thread->is_guest && !allows_write_tracking(thread)) {
        stop_write_tracking(thread);
    }
}

/* These accompany only the program's own call for strict mode. */
static long control(u64 option, u64 first, const void *second) {
    return noted_call(NOT_OWN_CALL, __NR_prctl, option, first, (u64)second, 0, 0, 0);
}

/* That mode would kill the agent, so a filter stands for it. No thread in it can exec, and so miss new privileges. */
static void enter_strict_mode(struct thread *thread, struct call *call) {
    forbid_inspection();
    bool has_stray_arguments = call->number == __NR_seccomp && ((u32)call->arguments[1] || call->arguments[2]);
    if (has_stray_arguments || thread->filter || control(PR_GET_SECCOMP, 0, NULL) != 0) {
        return finish_rare_call(thread, call, pass_to_kernel(call));
    }
    const struct filter_program strict = {(u16)known_filters.strict_length, known_filters.strict_mode};
    u32 filter = add_with_prefix(thread, strict, true);
    const struct filter_program real = program_of(filter);
    if (!filter || control(PR_SET_NO_NEW_PRIVS, 1, NULL) != 0 ||
        control(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &real) != 0) {
        return leave_before_call(thread, call, LEAVE_SECCOMP);
    }
    adopt_filter(thread, filter, false);
    impose_strict_mode_traps(thread);
    finish_rare_call(thread, call, 0);
}

RARE void enter_seccomp_mode(struct thread *thread, struct call *call) {
    const u64 *a = call->arguments;
    bool is_prctl = call->number == __NR_prctl;
    /* The filter may forbid the calls that lift the guard. */
    open_shared_memory(thread);
    if (is_prctl ? a[1] == SECCOMP_MODE_STRICT : (u32)a[0] == SECCOMP_SET_MODE_STRICT) {
        enter_strict_mode(thread, call);
    } else if (!is_prctl || a[1] == SECCOMP_MODE_FILTER) {
        install_filter(thread, call);
    } else {
        finish_rare_call(thread, call, pass_to_kernel(call));
    }
}
