// Forks from a second thread, and starts a new thread in the child.
#include "check.h"

static void *identify(UNUSED void *argument) {
    midpoint();
    return (void *)(long)gettid();
}

static void *split(UNUSED void *argument) {
    pid_t child = fork_child();
    if (child == 0) {
        CHECK(gettid() == getpid());
        show("thread in child", (long)join_thread(start_thread(identify, NULL)));
        _exit(0);
    }
    CHECK(reap(child) == 0);
    return NULL;
}

int main(void) {
    join_thread(start_thread(split, NULL));
}
