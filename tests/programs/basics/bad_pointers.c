// Gets EFAULT, and no crash, for pointers that lead nowhere.
#include "check.h"

#include <sys/uio.h>

int main(void) {
    char *hole = map_memory(PAGE, MAP_PRIVATE, -1);
    int fd = create_file("data", "text");
    CHECK(mprotect(hole, PAGE, PROT_NONE) == 0);
    CHECK_FAILS(syscall(SYS_read, fd, hole, 4), EFAULT);
    CHECK_FAILS(syscall(SYS_write, fd, hole, 4), EFAULT);
    CHECK_FAILS(syscall(SYS_readv, fd, hole, 1), EFAULT);
    midpoint();
    CHECK_FAILS(syscall(SYS_open, hole, O_RDONLY), EFAULT);
    CHECK_FAILS(syscall(SYS_fstat, fd, hole), EFAULT);
    CHECK_FAILS(syscall(SYS_clock_gettime, CLOCK_REALTIME, hole), EFAULT);
    CHECK_FAILS(syscall(SYS_rt_sigaction, SIGUSR1, hole, NULL, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_rt_sigprocmask, SIG_BLOCK, hole, NULL, 8), EFAULT);
    CHECK_FAILS(syscall(SYS_sigaltstack, hole, NULL), EFAULT);
    show("first byte", receive_byte(fd));
}
