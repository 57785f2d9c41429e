// Keeps a hundred threads alive at once.
#include "check.h"

enum { THREADS = 100 };

static pthread_barrier_t barrier;
static _Atomic long next;

static void *take_ticket(UNUSED void *argument) {
    pthread_barrier_wait(&barrier);
    return (void *)next++;
}

int main(void) {
    pthread_t threads[THREADS];
    long tickets[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) {
        threads[i] = start_thread(take_ticket, NULL);
    }
    midpoint();
    pthread_barrier_wait(&barrier);
    for (int i = 0; i < THREADS; i++) {
        tickets[i] = (long)join_thread(threads[i]);
    }
    CHECK(next == THREADS);
    show("order", digest(tickets, sizeof tickets));
}
