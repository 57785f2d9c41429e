// Recovers a shared mutex from a child that exited while it held it.
#include "check.h"

int main(void) {
    pthread_mutex_t *lock = (void *)map_memory(PAGE, MAP_SHARED, -1);
    pthread_mutexattr_t attributes;
    int ready[2];
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    CHECK(pthread_mutex_init(lock, &attributes) == 0 && pipe(ready) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        CHECK(pthread_mutex_lock(lock) == 0);
        send_byte(ready[1], 1);
        sleep_ms(20);
        _exit(7);
    }
    receive_byte(ready[0]);
    midpoint();
    CHECK(pthread_mutex_lock(lock) == EOWNERDEAD);
    CHECK(reap(child) == 7);
    show("lock word", lock->__data.__lock);
}
