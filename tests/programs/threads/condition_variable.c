// Hands a turn back and forth through a condition variable.
#include "check.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn, waits;

static void *play(void *side) {
    pthread_mutex_lock(&lock);
    for (int i = 0; i < 50; i++) {
        while (turn % 2 != (long)side) {
            waits++;
            CHECK(pthread_cond_wait(&changed, &lock) == 0);
        }
        if (++turn == 50) {
            midpoint();
        }
        pthread_cond_broadcast(&changed);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(void) {
    pthread_t other = start_thread(play, (void *)1);
    play(NULL);
    join_thread(other);
    CHECK(turn == 100);
    show("waits", waits);
}
