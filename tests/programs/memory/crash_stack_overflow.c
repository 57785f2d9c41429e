// Overflows a thread's stack, with no handler, while making calls.
// exit: 139
#include "check.h"

NOINLINE static long descend(void) {
    volatile char frame[512];
    frame[0] = 1;
    return getppid() < 0 ? 0 : descend() + frame[0];
}

static void *overflow(UNUSED void *argument) {
    show("thread", gettid());
    midpoint();
    return (void *)descend();
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 32 * PAGE);
    CHECK(pthread_create(&thread, &attributes, overflow, NULL) == 0);
    join_thread(thread);
}
