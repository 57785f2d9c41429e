/*
 * Turns this process into an empty shell for replay. No call of the replayed code passes the filter here, which leaves
 * two ways into the kernel. One only waits for a turn, or gives it. The other can change memory or fork, and stops for
 * the replayer first, which lets none but its own calls go on.
 */
#include "abi/feed.h"
#include "x86/kernel.h"
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <linux/resource.h>
#include <linux/seccomp.h>

enum { SIGKILL = 9, SETUP_FAILED = 125 };

#define LOAD_WORD(field, extra) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (extra))
#define VERDICT(action) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_##action)
#define SKIP_UNLESS(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (u32)(value), 0, count)
#define REQUIRE(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (u32)(value), 1, 0), VERDICT(TRAP)
#define ON(value, action) SKIP_UNLESS(value, 1), VERDICT(action)

static struct sock_filter filter[] = {
    LOAD_WORD(arch, 0),
    REQUIRE(NATIVE_AUDIT_ARCH),
    LOAD_WORD(instruction_pointer, 4),
    REQUIRE(TEXT_START >> 32),
    LOAD_WORD(instruction_pointer, 0),
    SKIP_UNLESS(TURN_GADGET + SYSCALL_INSTRUCTION_BYTES, 15),
    LOAD_WORD(nr, 0),
    REQUIRE(__NR_futex),
    /* With a timeout, it could look busy for ever on next to no CPU time. */
    LOAD_WORD(args[3], 0),
    REQUIRE(0),
    LOAD_WORD(args[3], 4),
    REQUIRE(0),
    LOAD_WORD(args[1], 0),
    ON(FUTEX_WAIT, ALLOW),
    ON(FUTEX_WAKE, ALLOW),
    VERDICT(TRAP),
    REQUIRE(SYSCALL_GADGET + SYSCALL_INSTRUCTION_BYTES),
    LOAD_WORD(nr, 0),
    ON(__NR_mmap, TRACE),
    ON(__NR_munmap, TRACE),
    ON(__NR_mprotect, TRACE),
    ON(__NR_mremap, TRACE),
    ON(__NR_madvise, TRACE),
    ON(__NR_clone, TRACE),
    VERDICT(TRAP),
};

static void require(long result) {
    if (is_error(result)) {
        kernel(exit_group, SETUP_FAILED);
    }
}

void prepare_sandbox(void) {
    const struct sock_fprog program = {COUNT_OF(filter), filter};
    const struct rlimit nothing = {0, 0};
    require(kernel(prctl, PR_SET_PDEATHSIG, SIGKILL));
    require(kernel(ptrace, PTRACE_TRACEME));
    /* Out of the terminal's process group, so that Ctrl-C reaches only the replayer. */
    kernel(setsid);
    require(kernel(mmap, FEED_START, sizeof(struct feed), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                   FEED_DESCRIPTOR, 0));
    require(kernel(close, FEED_DESCRIPTOR));
    require(kernel(close_range, POOL_DESCRIPTOR + 1, ~0U));
    require(kernel(setrlimit, RLIMIT_CORE, &nothing));
    require(kernel(setrlimit, RLIMIT_NOFILE, &nothing));
    require(kernel(prctl, PR_SET_NO_NEW_PRIVS, 1));
    require(kernel(seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}
