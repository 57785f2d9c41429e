// Forks when it has used up its descriptors, as a server under overload does.
#include "check.h"
#include <sys/resource.h>

int main(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 16;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    while (dup(STDOUT_FILENO) >= 0) {
    }
    pid_t child = fork_child();
    if (child == 0) {
        CHECK_FAILS(dup(STDOUT_FILENO), EMFILE);
        CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
        show("limit", (long)limit.rlim_cur);
        midpoint();
        return 0;
    }
    CHECK(reap(child) == 0);
}
