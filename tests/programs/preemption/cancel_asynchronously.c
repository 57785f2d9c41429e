// Cancels a thread in the middle of a loop that makes no calls.
#include "check.h"

static volatile long iterations;

static void *spin(UNUSED void *argument) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    while (iterations >= 0) {
        iterations++;
    }
    return NULL;
}

int main(void) {
    pthread_t thread = start_thread(spin, NULL);
    while (!iterations) {
        sleep_ms(1);
    }
    midpoint();
    CHECK(pthread_cancel(thread) == 0 && join_thread(thread) == PTHREAD_CANCELED);
    show("iterations", iterations);
}
