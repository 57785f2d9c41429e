// Lowers a limit and reads it back in two ways.
#include "check.h"

#include <sys/resource.h>

int main(void) {
    struct rlimit before, after;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    struct rlimit lower = {64, before.rlim_max};
    CHECK(prlimit(0, RLIMIT_NOFILE, &lower, &after) == 0 && after.rlim_cur == before.rlim_cur);
    midpoint();
    CHECK(syscall(SYS_getrlimit, RLIMIT_NOFILE, &after) == 0 && after.rlim_cur == 64);
    CHECK_FAILS(dup2(0, 64), EBADF);
    show("limit", before.rlim_cur);
}
