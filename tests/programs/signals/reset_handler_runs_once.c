// Two threads take a signal at the same moment, and only one of them gets the handler that is to run once.
#include "check.h"

enum { ROUNDS = 300 };

static pthread_barrier_t barrier;
static int runs;

HANDLER(count) {
    __atomic_add_fetch(&runs, 1, __ATOMIC_SEQ_CST);
}

static void *take_signals(void *is_first) {
    for (int round = 1; round <= ROUNDS; round++) {
        if (is_first) {
            handle(SIGURG, count, SA_RESETHAND);
        }
        pthread_barrier_wait(&barrier);
        raise(SIGURG);
        pthread_barrier_wait(&barrier);
        CHECK(!is_first || runs == round);
    }
    return NULL;
}

int main(void) {
    CHECK(pthread_barrier_init(&barrier, NULL, 2) == 0);
    pthread_t other = start_thread(take_signals, NULL);
    midpoint();
    take_signals(&runs);
    join_thread(other);
}
