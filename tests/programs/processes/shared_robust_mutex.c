// Recovers a shared mutex from a child that was killed while it held it.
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
        pause();
        _exit(1);
    }
    receive_byte(ready[0]);
    midpoint();
    CHECK(kill(child, SIGKILL) == 0 && pthread_mutex_lock(lock) == EOWNERDEAD);
    CHECK(reap(child) == 128 + SIGKILL);
    show("lock word", lock->__data.__lock);
}
