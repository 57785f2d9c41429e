// Reaps twenty children in the order in which they end.
#include "check.h"

#include <sys/resource.h>

int main(void) {
    int sum = 0;
    for (int i = 0; i < 20; i++) {
        if (fork_child() == 0) {
            _exit(i);
        }
    }
    midpoint();
    for (int i = 0; i < 20; i++) {
        int status;
        struct rusage usage;
        CHECK(wait4(-1, &status, 0, &usage) > 0 && WIFEXITED(status));
        sum += WEXITSTATUS(status);
        printf("child %d faults %ld\n", WEXITSTATUS(status), usage.ru_minflt);
    }
    CHECK(sum == 190);
    CHECK_FAILS(wait(NULL), ECHILD);
}
