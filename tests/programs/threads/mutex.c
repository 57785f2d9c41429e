// Contends for a mutex that is held across calls.
#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char order[200];
static int count;

static void *append(void *letter) {
    for (int i = 0; i < 50; i++) {
        CHECK(pthread_mutex_lock(&lock) == 0);
        int place = count;
        if (place == 100) {
            midpoint();
        }
        sched_yield();
        order[place] = *(char *)letter;
        count = place + 1;
        CHECK(pthread_mutex_unlock(&lock) == 0);
    }
    return NULL;
}

int main(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        threads[i] = start_thread(append, &"abcd"[i]);
    }
    for (int i = 0; i < 4; i++) {
        join_thread(threads[i]);
    }
    CHECK(count == 200);
    printf("%.200s\n", order);
}
