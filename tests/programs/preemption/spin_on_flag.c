// Spins, changing nothing at all, until another thread sets a flag.
#include "check.h"

static volatile int started, released;

static void *spin(UNUSED void *argument) {
    started = 1;
    while (!released) {
    }
    return (void *)clock_ns(CLOCK_MONOTONIC);
}

int main(void) {
    pthread_t thread = start_thread(spin, NULL);
    while (!started) {
        sleep_ms(1);
    }
    midpoint();
    int64_t before = clock_ns(CLOCK_MONOTONIC);
    released = 1;
    int64_t after = (int64_t)join_thread(thread);
    CHECK(after >= before);
    show("delay", after - before);
}
