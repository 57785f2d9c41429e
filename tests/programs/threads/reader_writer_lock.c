// Keeps two words equal under a reader-writer lock.
#include "check.h"

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static long first, second;

static void *observe(UNUSED void *argument) {
    long sum = 0;
    for (int i = 0; i < 50; i++) {
        pthread_rwlock_rdlock(&lock);
        CHECK(first == second);
        sum += first;
        pthread_rwlock_unlock(&lock);
        sched_yield();
    }
    return (void *)sum;
}

int main(void) {
    pthread_t readers[2] = {start_thread(observe, NULL), start_thread(observe, NULL)};
    for (int i = 0; i < 20; i++) {
        pthread_rwlock_wrlock(&lock);
        first++;
        if (i == 10) {
            midpoint();
        }
        usleep(50);
        second++;
        pthread_rwlock_unlock(&lock);
    }
    show("seen", (long)join_thread(readers[0]));
    show("seen", (long)join_thread(readers[1]));
}
