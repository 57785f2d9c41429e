// Has the kernel mark a robust mutex whose owner ended.
#include "check.h"

static pthread_mutex_t lock;
static int ready[2];

static void *die_holding(UNUSED void *argument) {
    CHECK(pthread_mutex_lock(&lock) == 0);
    send_byte(ready[1], 1);
    sleep_ms(2);
    midpoint();
    return NULL;
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    CHECK(pthread_mutex_init(&lock, &attributes) == 0 && pipe(ready) == 0);
    pthread_t owner = start_thread(die_holding, NULL);
    receive_byte(ready[0]);
    CHECK(pthread_mutex_lock(&lock) == EOWNERDEAD);
    show("lock word", lock.__data.__lock);
    CHECK(pthread_mutex_consistent(&lock) == 0 && pthread_mutex_unlock(&lock) == 0);
    join_thread(owner);
}
