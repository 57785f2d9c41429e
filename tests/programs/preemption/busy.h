// Runs a loop that makes no calls in a second thread, while the first wakes up several times and so must preempt it.
#pragma once

#include "check.h"

// The loop runs until this is set.
static volatile int stop;
// A loop may count here, and the first thread prints what it sees each time.
static volatile long progress;

static void *call_loop(void *loop) {
    return (void *)((long (*)(void))loop)();
}

// Prints and returns the loop's result.
static long run_busy(long (*loop)(void)) {
    pthread_t thread = start_thread(call_loop, (void *)loop);
    for (int i = 0; i < 4; i++) {
        sleep_ms(4);
        show("progress", progress);
        if (i == 1) {
            midpoint();
        }
    }
    stop = 1;
    long result = (long)join_thread(thread);
    show("result", result);
    return result;
}
