// Contends for a priority-inheritance mutex, whose word the kernel writes.
#include "check.h"

static pthread_mutex_t lock;
static long count, words;

static void *contend(UNUSED void *argument) {
    for (int i = 0; i < 10; i++) {
        CHECK(pthread_mutex_lock(&lock) == 0);
        long before = count;
        usleep(200);
        if (before == 10) {
            midpoint();
        }
        words += (unsigned)lock.__data.__lock;
        count = before + 1;
        CHECK(pthread_mutex_unlock(&lock) == 0);
    }
    return NULL;
}

int main(void) {
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
    require(pthread_mutex_init(&lock, &attributes) == 0, "priority inheritance");
    pthread_t first = start_thread(contend, NULL), second = start_thread(contend, NULL);
    contend(NULL);
    join_thread(first);
    join_thread(second);
    CHECK(count == 30);
    show("lock words", words);
}
