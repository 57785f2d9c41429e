/*
 * Turns this process into an empty shell for replay. The replayer runs it under PTRACE_SYSEMU, so no call of the
 * replayed code is ever executed. The filter here is the second wall: even the replayer's own calls can only change
 * memory, or fork.
 */
#include "abi/feed.h"
#include "x86/kernel.h"
#include <linux/filter.h>
#include <linux/mman.h>
#include <linux/prctl.h>
#include <linux/ptrace.h>
#include <linux/resource.h>
#include <linux/seccomp.h>

enum { SIGKILL = 9, SETUP_FAILED = 125 };

#define LOAD_WORD(field, extra) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (extra))
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)
#define REQUIRE(value) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (u32)(value), 1, 0), REFUSE
#define ALLOW(name) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, __NR_##name, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static struct sock_filter filter[] = {
    LOAD_WORD(arch, 0),
    REQUIRE(NATIVE_AUDIT_ARCH),
    LOAD_WORD(instruction_pointer, 0),
    REQUIRE(SYSCALL_GADGET + SYSCALL_INSTRUCTION_BYTES),
    LOAD_WORD(instruction_pointer, 4),
    REQUIRE(SYSCALL_GADGET >> 32),
    LOAD_WORD(nr, 0),
    ALLOW(mmap),
    ALLOW(munmap),
    ALLOW(mprotect),
    ALLOW(mremap),
    ALLOW(madvise),
    ALLOW(clone),
    REFUSE,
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
    require(kernel(close_range, 0, ~0U));
    require(kernel(setrlimit, RLIMIT_CORE, &nothing));
    require(kernel(setrlimit, RLIMIT_NOFILE, &nothing));
    require(
        kernel(mmap, FEED_START, FEED_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    /* Shared objects are views of this pool, which forks inherit. Without it, only they cannot be replayed. */
    kernel(mmap, AGENT_START, SHARED_POOL_BYTES, PROT_READ | PROT_WRITE,
           MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    require(kernel(prctl, PR_SET_NO_NEW_PRIVS, 1));
    require(kernel(seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}
