// Threads crash, exit and exec at the same moment. One of them wins, and the process ends as that one says.
#include "check.h"

#include <sys/resource.h>

enum ending { CRASH, EXIT, EXEC, EXIT_ALONE, ENDINGS };
static const int statuses[] = {128 + SIGSEGV, 3, 4, 0};
static pthread_barrier_t barrier;

static void *end(void *how) {
    pthread_barrier_wait(&barrier);
    switch ((long)how) {
    case CRASH:
        return *(void *volatile *)how;
    case EXIT:
        _exit(statuses[EXIT]);
    case EXEC:
        exec_self("child");
    default:
        return (void *)syscall(SYS_exit, 0);
    }
}

int main(int count, UNUSED char **arguments) {
    if (count > 1) {
        return statuses[EXEC];
    }
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    midpoint();
    for (long first = 0; first < ENDINGS; first++) {
        for (long second = first; second < ENDINGS; second++) {
            pid_t child = fork_child();
            if (child == 0) {
                start_thread(end, (void *)second);
                end((void *)first);
            }
            int status = reap(child);
            CHECK(status == statuses[first] || (status == statuses[second] && second != EXIT_ALONE));
        }
    }
}
