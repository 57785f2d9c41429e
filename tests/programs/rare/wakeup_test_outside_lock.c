// Missed wake-up: a waiter tests its condition before it takes the lock.
// exit: 124
#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static volatile bool is_ready;

static void *prepare(UNUSED void *argument) {
    sleep_ms(2);
    pthread_mutex_lock(&lock);
    is_ready = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t helper = start_thread(prepare, NULL);
    if (!is_ready) {
        pthread_mutex_lock(&lock);
        pthread_cond_wait(&changed, &lock);
        pthread_mutex_unlock(&lock);
    }
    join_thread(helper);
}
