// A parent stops its child with ptrace, and reads its registers and memory.
#include "check.h"
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

int main(void) {
    static long secret;
    int ready[2], finish[2], status;
    CHECK(pipe(ready) == 0 && pipe(finish) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        fill_random(&secret, sizeof secret);
        send_byte(ready[1], 'r');
        return receive_byte(finish[0]);
    }
    receive_byte(ready[0]);
    midpoint();
    if (ptrace(PTRACE_SEIZE, child, 0, 0) == 0) {
        CHECK(ptrace(PTRACE_INTERRUPT, child, 0, 0) == 0 && waitpid(child, &status, 0) == child);
        struct user_regs_struct registers, roomy[2];
        memset(roomy, 0x55, sizeof roomy);
        struct iovec vector = {roomy, sizeof roomy};
        CHECK(ptrace(PTRACE_GETREGS, child, 0, &registers) == 0);
        CHECK(ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS, &vector) == 0);
        CHECK(vector.iov_base == roomy && vector.iov_len == sizeof registers);
        CHECK(memcmp(roomy, &registers, sizeof registers) == 0 && roomy[1].r15 == 0x5555555555555555);
        show("registers", digest(roomy, sizeof roomy));
        show("secret", ptrace(PTRACE_PEEKDATA, child, &secret, 0));
        CHECK(ptrace(PTRACE_DETACH, child, 0, 0) == 0);
    }
    send_byte(finish[1], 7);
    CHECK(reap(child) == 7);
}
