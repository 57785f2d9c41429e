// Moves four threads through rounds of a barrier.
#include "check.h"

static pthread_barrier_t barrier;
static _Atomic int arrivals;

static void *take_part(void *index) {
    for (int round = 1; round <= 10; round++) {
        arrivals++;
        if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD) {
            show("last", (long)index);
            if (round == 5) {
                midpoint();
            }
        }
        CHECK(arrivals >= 4 * round);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    CHECK(pthread_barrier_init(&barrier, NULL, 4) == 0);
    for (long i = 0; i < 4; i++) {
        threads[i] = start_thread(take_part, (void *)i);
    }
    for (int i = 0; i < 4; i++) {
        join_thread(threads[i]);
    }
}
