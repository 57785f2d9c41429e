// Execs from a second thread, which takes over the pid.
#include "check.h"

static void *replace(UNUSED void *argument) {
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    midpoint();
    exec_self(pid);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        CHECK(gettid() == atoi(argv[1]));
        show("after exec", gettid());
        return 0;
    }
    join_thread(start_thread(replace, NULL));
    return 1;
}
