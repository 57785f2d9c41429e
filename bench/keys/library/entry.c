/* The ways into the library: its start, trapped calls, clock reads, faults, ticks and the program's signals. */
#include "study.h"
#include <cpuid.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/prctl.h>
#include <asm/prctl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define BIT(signal) (1UL << ((signal)-1))
#define TRAPS (BIT(SIGSEGV) | BIT(SIGSYS) | BIT(SIGTRAP))
#define OWN_SIGNALS (TRAPS | BIT(TICK))
#define EXPORTED __attribute__((visibility("default")))
enum { TICK = 63, SIGNALS = 65, HAS_RESTORER = 0x4000000, STACK_BYTES = 1 << 20, FAULT_WRITES = 2 };
enum { XSAVE_SIZE_AT = 468, XSAVE_PRESENT_AT = 512, XSAVE_PKRU = 9, FRAME_ROOM = 16 << 10 };

struct action {
    void (*handler)(int, siginfo_t *, void *);
    uint64_t flags;
    void (*restorer)(void);
    uint64_t mask;
};

/* What ENTRY in stubs.S has pushed. */
struct entry {
    long arguments[6], rax;
};

enum design design;
struct counters *counters;
static struct action actions[SIGNALS];
static unsigned pkru_offset;
static int (*real_clock_gettime)(clockid_t, struct timespec *);

void return_from_signal(void);
long clone_on_frame(long flags, ucontext_t *frame, long parent_tid, long child_tid, long tls, struct thread *child);

void fail(const char *why) {
    kernel(write, 2, why, strlen(why));
    kernel(write, 2, "\n", 1);
    kernel(exit_group, 2);
    __builtin_unreachable();
}

static void set_rights(uint32_t rights) {
    __asm__ volatile("wrpkru" ::"a"(rights), "c"(0), "d"(0) : "memory");
}

static void set_rights_on_return(ucontext_t *context, uint32_t rights) {
    char *xsave = (char *)context->uc_mcontext.fpregs;
    *(uint32_t *)(xsave + pkru_offset) = rights;
    *(uint64_t *)(xsave + XSAVE_PRESENT_AT) |= 1 << XSAVE_PKRU;
}

/* The thread's stack follows it. The memory is shared only so that start_pages leaves it alone. */
static struct thread *new_thread(void) {
    long address = kernel(mmap, 0, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (address < 0) {
        fail("no memory for a thread");
    }
    struct thread *thread = (struct thread *)address;
    thread->self = thread;
    thread->key = unused_key();
    return thread;
}

static stack_t stack_of(struct thread *thread) {
    return (stack_t){.ss_sp = (char *)thread + PAGE, .ss_size = STACK_BYTES - PAGE};
}

static void start_thread(struct thread *thread) {
    stack_t stack = stack_of(thread);
    struct sigevent event = {.sigev_signo = TICK, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = kernel(gettid)};
    struct itimerspec period = {{0, 1000000}, {0, 1000000}};
    if (kernel(arch_prctl, ARCH_SET_GS, thread) || kernel(sigaltstack, &stack) ||
        kernel(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer) ||
        kernel(prctl, PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, __ehdr_start, __etext - __ehdr_start)) {
        fail("cannot trap a thread's calls");
    }
    begin_slice(thread);
    kernel(timer_settime, thread->timer, 0, &period);
}

static ucontext_t *first_frame_of(struct thread *thread) {
    return (ucontext_t *)((char *)thread + STACK_BYTES - FRAME_ROOM);
}

void start_child(struct thread *thread) {
    start_thread(thread);
    set_rights_on_return(first_frame_of(thread), rights_of(thread));
}

/* The child returns to the program through a copy of its parent's signal frame. */
static long clone_thread(struct thread *parent, const ucontext_t *context, const long *arguments) {
    if (!(arguments[0] & CLONE_THREAD)) {
        fail("the study follows no new process");
    }
    struct thread *child = new_thread();
    ucontext_t *frame = first_frame_of(child);
    const char *xsave = (const char *)context->uc_mcontext.fpregs;
    *frame = *context;
    frame->uc_mcontext.fpregs = memcpy((char *)frame + PAGE, xsave, *(const uint32_t *)(xsave + XSAVE_SIZE_AT));
    frame->uc_mcontext.gregs[REG_RSP] = arguments[1];
    frame->uc_mcontext.gregs[REG_RAX] = 0;
    frame->uc_stack = stack_of(child);
    if (uses_keys()) {
        give_stack(parent, child, arguments[1], arguments[4]);
    }
    return clone_on_frame(arguments[0], frame, arguments[2], arguments[3], arguments[4], child);
}

static void on_signal(int signal, siginfo_t *info, void *argument);

static long catch_signal(int signal) {
    struct action own = {on_signal, SA_SIGINFO | SA_ONSTACK | SA_NODEFER | SA_RESTART | HAS_RESTORER,
                         return_from_signal, ~TRAPS};
    return kernel(rt_sigaction, signal, &own, 0, sizeof own.mask);
}

static long change_action(long signal, const struct action *action, struct action *old) {
    if (signal < 1 || signal >= SIGNALS) {
        return -EINVAL;
    }
    struct action before = actions[signal];
    long result = 0;
    if (action) {
        actions[signal] = *action;
        if ((uintptr_t)action->handler > (uintptr_t)SIG_IGN) {
            result = catch_signal((int)signal);
        } else if (!(BIT(signal) & OWN_SIGNALS)) {
            result = kernel(rt_sigaction, signal, action, 0, sizeof action->mask);
        }
    }
    if (old) {
        *old = before;
    }
    return result;
}

static long change_mask(uint64_t *mask, long how, const uint64_t *set, uint64_t *old) {
    uint64_t before = *mask;
    if (set) {
        *mask = (how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set) & ~OWN_SIGNALS;
    }
    if (old) {
        *old = before;
    }
    return 0;
}

/* `context` is null at a rewritten site. */
static long make_call(struct thread *thread, ucontext_t *context, long number, const long *arguments) {
    switch (number) {
    case SYS_clone3:
    case SYS_rseq:
        return -ENOSYS;
    case SYS_fork:
    case SYS_vfork:
    case SYS_execve:
        fail("the study follows no fork or exec");
    case SYS_clone:
        return clone_thread(thread, context, arguments);
    case SYS_rt_sigaction:
        return change_action(arguments[0], (void *)arguments[1], (void *)arguments[2]);
    case SYS_rt_sigprocmask:
        return change_mask((uint64_t *)&context->uc_sigmask, arguments[0], (void *)arguments[1], (void *)arguments[2]);
    case SYS_sigaltstack:
        if (arguments[1]) {
            *(stack_t *)arguments[1] = stack_of(thread);
        }
        return 0;
    case SYS_exit:
        kernel(timer_delete, thread->timer);
        return kernel(exit, arguments[0]);
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_brk:
        if (uses_keys()) {
            return change_mappings(thread, number, arguments);
        }
        break;
    default:
        if (context) {
            rewrite_call(context->uc_mcontext.gregs[REG_RIP], number);
        }
    }
    return kernel_call(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
}

static void take_page(struct thread *thread, uintptr_t address, bool writes, greg_t *registers) {
    design == DESIGN_STEP ? seize_page(thread, address, writes, registers) : wait_for_page(thread, address, writes);
}

/* Calls run with all keys open. The agent would copy or checksum their data, so those that move much take its pages. */
static void take_buffer(struct thread *thread, long number, uintptr_t start, long size) {
    bool fills = number == SYS_read || number == SYS_pread64 || number == SYS_recvfrom;
    if (uses_keys() && size > 0 && (fills || number == SYS_write || number == SYS_pwrite64 || number == SYS_sendto)) {
        thread->buffer_start = start;
        thread->buffer_end = start + size;
        for (uintptr_t address = start & -PAGE; address < start + size; address += PAGE) {
            if (!may_touch(thread, page_at(address)->key, fills)) {
                take_page(thread, address, fills, NULL);
            }
        }
        thread->buffer_end = 0;
    }
}

static long on_call(struct thread *thread, ucontext_t *context, long number, const long *arguments) {
    thread->lives_on_token = false;
    end_slice(thread);
    long result = make_call(thread, context, number, arguments);
    begin_slice(thread);
    take_buffer(thread, number, arguments[1], result);
    return result;
}

void on_rewritten_call(struct entry *entry) {
    set_rights(0);
    entry->rax = on_call(this_thread(), NULL, entry->rax, entry->arguments);
    set_rights(rights_of(this_thread()));
}

void on_poll(void) {
    struct thread *thread = this_thread();
    give_way(thread);
    set_rights(rights_of(thread));
}

static void on_trapped_call(struct thread *thread, ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    long arguments[] = {registers[REG_RDI], registers[REG_RSI], registers[REG_RDX],
                        registers[REG_R10], registers[REG_R8],  registers[REG_R9]};
    registers[REG_EFL] &= ~TRAP_FLAG;
    registers[REG_RAX] = on_call(thread, context, registers[REG_RAX], arguments);
}

static void end_step(struct thread *thread, greg_t *registers) {
    registers[REG_EFL] &= ~TRAP_FLAG;
    if (design == DESIGN_STEP) {
        free_token(thread);
    }
}

static void call_handler(struct thread *thread, int signal, siginfo_t *info, ucontext_t *context) {
    if ((uintptr_t)actions[signal].handler <= (uintptr_t)SIG_IGN) {
        fail("the program crashed");
    }
    uint64_t spilled = thread->spilled;
    end_step(thread, context->uc_mcontext.gregs);
    set_rights(rights_of(thread));
    actions[signal].handler(signal, info, context);
    set_rights(0);
    thread->spilled = spilled;
}

static void on_signal(int signal, siginfo_t *info, void *argument) {
    set_rights(0);
    ucontext_t *context = argument;
    greg_t *registers = context->uc_mcontext.gregs;
    struct thread *thread = this_thread();
    if (thread->is_inside) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        if (signal == SIGSEGV) {
            fail("the library crashed");
        } else if (!(BIT(signal) & OWN_SIGNALS)) {
            thread->put_off = *info;
        }
        return;
    }
    if (signal == SIGSYS) {
        on_trapped_call(thread, context);
    } else if (signal == SIGSEGV && info->si_code == SEGV_PKUERR) {
        counters->faults++;
        take_page(thread, (uintptr_t)info->si_addr, registers[REG_ERR] & FAULT_WRITES, registers);
    } else if (signal == SIGTRAP && info->si_code == TRAP_TRACE) {
        design == DESIGN_POLL && thread->steps_left ? on_seeking_step(thread, registers) : end_step(thread, registers);
    } else if (signal == TICK) {
        on_tick(thread, registers);
        siginfo_t put_off = thread->put_off;
        thread->put_off.si_signo = 0;
        if (put_off.si_signo) {
            call_handler(thread, put_off.si_signo, &put_off, context);
        }
    } else {
        call_handler(thread, signal, info, context);
    }
    set_rights_on_return(context, rights_of(thread));
}

/* A clock read is an event too, at which a thread gives way if another waits. */
EXPORTED int clock_gettime(clockid_t clock, struct timespec *time) {
    if (!real_clock_gettime) {
        return (int)kernel(clock_gettime, clock, time);
    }
    if ((design == DESIGN_WAIT || design == DESIGN_POLL) && this_thread()->is_wanted) {
        __asm__ volatile("lea 1f(%%rip), %%rcx; jmp enter_at_poll; 1:" ::: "rcx", "memory");
    }
    return real_clock_gettime(clock, time);
}

/* Returns the heat at which a page is contended. KEYS_HEAT tries another. */
static unsigned choose_design(void) {
    static const struct {
        const char *name;
        enum design design;
        unsigned heat;
    } choices[] = {{"free", DESIGN_FREE, 0},  {"token", DESIGN_TOKEN, 0}, {"wait", DESIGN_WAIT, 8},
                   {"poll", DESIGN_POLL, 64}, {"step", DESIGN_STEP, 8},   {"seize", DESIGN_STEP, UINT_MAX}};
    const char *name = getenv("KEYS_DESIGN"), *heat = getenv("KEYS_HEAT");
    if (heat && atoi(heat) < 8) {
        fail("KEYS_HEAT must be at least 8");
    }
    for (size_t i = 0; name && i < sizeof choices / sizeof *choices; i++) {
        if (strcmp(name, choices[i].name) == 0) {
            design = choices[i].design;
            return heat ? (unsigned)atoi(heat) : choices[i].heat;
        }
    }
    fail("KEYS_DESIGN must be free, token, wait, poll, step or seize");
}

__attribute__((constructor)) static void start(void) {
    unsigned unused;
    __cpuid_count(0xd, XSAVE_PKRU, unused, pkru_offset, unused, unused);
    unsigned heat = choose_design();
    long file = kernel(open, getenv("KEYS_COUNTERS"), O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (file < 0 || kernel(ftruncate, file, sizeof *counters)) {
        fail("KEYS_COUNTERS must name a file to write");
    }
    counters = (struct counters *)kernel(mmap, 0, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED, file);
    kernel(close, file);
    void *clock_function = dlsym(RTLD_NEXT, "clock_gettime");
    struct thread *thread = new_thread();
    if (uses_keys()) {
        start_pages(thread, heat);
    }
    for (int signal = 1; signal < SIGNALS; signal++) {
        if (BIT(signal) & OWN_SIGNALS) {
            catch_signal(signal);
        }
    }
    start_thread(thread);
    real_clock_gettime = clock_function;
    set_rights(rights_of(thread));
}
