// Keeps thread-local variables and keys apart across switches.
#include "check.h"

static __thread volatile long own = 5;
static pthread_key_t key;
static _Atomic long destroyed;

static void destroy(void *value) {
    destroyed += (long)value;
}

static void *use(void *value) {
    CHECK(own == 5 && pthread_setspecific(key, value) == 0);
    own = gettid();
    sleep_ms(1);
    if (value == (void *)2) {
        midpoint();
    }
    CHECK(own == gettid() && pthread_getspecific(key) == value);
    show("own", own);
    return NULL;
}

int main(void) {
    CHECK(pthread_key_create(&key, destroy) == 0);
    pthread_t first = start_thread(use, (void *)1), second = start_thread(use, (void *)2);
    join_thread(first);
    join_thread(second);
    CHECK(own == 5 && destroyed == 3);
}
