// Lets timed waits on a semaphore and on a thread run out.
#include "check.h"

#include <semaphore.h>

static sem_t never, finish;

static void *idle(UNUSED void *argument) {
    CHECK(sem_wait(&finish) == 0);
    return NULL;
}

static struct timespec soon(void) {
    int64_t ns = clock_ns(CLOCK_REALTIME) + 2000000;
    return (struct timespec){ns / 1000000000, ns % 1000000000};
}

int main(void) {
    CHECK(sem_init(&never, 0, 0) == 0 && sem_init(&finish, 0, 0) == 0);
    pthread_t thread = start_thread(idle, NULL);
    struct timespec deadline = soon();
    CHECK_FAILS(sem_timedwait(&never, &deadline), ETIMEDOUT);
    midpoint();
    deadline = soon();
    CHECK(pthread_timedjoin_np(thread, NULL, &deadline) == ETIMEDOUT);
    sem_post(&finish);
    join_thread(thread);
    show("deadline", deadline.tv_nsec);
}
