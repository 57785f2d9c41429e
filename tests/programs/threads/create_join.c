// Starts a thread and takes its result.
#include "check.h"

static void *report(void *argument) {
    CHECK(gettid() != getpid());
    midpoint();
    show("thread", gettid());
    return (char *)argument + 1;
}

int main(void) {
    char text[] = "ab";
    CHECK(join_thread(start_thread(report, text)) == text + 1);
    show("main", gettid());
}
