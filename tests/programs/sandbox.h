// Seccomp filters for the test programs. Include check.h first.
#pragma once

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#define LOAD_NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define LOAD_ARGUMENT(index) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[index]))
#define ANSWER(verdict) BPF_STMT(BPF_RET | BPF_K, verdict)
#define IF_EQUAL(value, verdict) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1), ANSWER(verdict)
#define ALLOW(name) IF_EQUAL(SYS_##name, SECCOMP_RET_ALLOW)
#define FAIL_WITH(error) (SECCOMP_RET_ERRNO | (error))

// Returns what the call returns.
#define INSTALL_WITH(flags, ...)                                                                                       \
    ({                                                                                                                 \
        struct sock_filter steps[] = {__VA_ARGS__};                                                                    \
        struct sock_fprog program = {sizeof steps / sizeof *steps, steps};                                             \
        syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program);                                                \
    })
#define INSTALL(...) CHECK(INSTALL_WITH(0, __VA_ARGS__) == 0)

static inline void answer_call(int number, unsigned verdict) {
    INSTALL(LOAD_NUMBER, IF_EQUAL(number, verdict), ANSWER(SECCOMP_RET_ALLOW));
}

// The children that are killed leave no cores.
static inline void prepare_for_filters(void) {
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
}

static inline int status_of(void (*body)(void)) {
    pid_t child = fork_child();
    if (child == 0) {
        body();
        _exit(0);
    }
    return reap(child);
}
