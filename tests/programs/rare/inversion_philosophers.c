// Lock inversion in a ring: it takes all three threads, each stopped between its two locks.
// exit: 124
#include "check.h"

enum { SEATS = 3, MEALS = 2 };
static pthread_mutex_t forks[SEATS] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

static void *dine(void *seat) {
    pthread_mutex_t *left = &forks[(long)seat], *right = &forks[((long)seat + 1) % SEATS];
    for (int meal = 0; meal < MEALS; meal++) {
        pthread_mutex_lock(left);
        pthread_mutex_lock(right);
        pthread_mutex_unlock(right);
        pthread_mutex_unlock(left);
    }
    return NULL;
}

int main(void) {
    pthread_t diners[SEATS];
    for (long seat = 0; seat < SEATS; seat++) {
        diners[seat] = start_thread(dine, (void *)seat);
    }
    for (int seat = 0; seat < SEATS; seat++) {
        join_thread(diners[seat]);
    }
}
