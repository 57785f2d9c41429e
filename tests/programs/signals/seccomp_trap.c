// Emulates a call that its own seccomp filter turns into SIGSYS.
#include "check.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

HANDLER(emulate) {
    CHECK(info->si_syscall == SYS_getpriority);
    midpoint();
    SAVED_REGISTER(REG_RAX) = 1234;
}

int main(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getpriority, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    handle(SIGSYS, emulate, 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, rules}) == 0, "seccomp");
    CHECK(syscall(SYS_getpriority, 0, 0) == 1234);
    show("pid", getpid());
}
