// Spins on a lock whose holder sleeps.
#include "check.h"

static pthread_spinlock_t lock;
static long count;

static void *contend(UNUSED void *argument) {
    long spins = 0;
    for (int i = 0; i < 3; i++) {
        while (pthread_spin_trylock(&lock) != 0) {
            spins++;
        }
        long before = count;
        sleep_ms(1);
        if (before == 2) {
            midpoint();
        }
        count = before + 1;
        pthread_spin_unlock(&lock);
    }
    return (void *)spins;
}

int main(void) {
    pthread_spin_init(&lock, PTHREAD_PROCESS_PRIVATE);
    pthread_t other = start_thread(contend, NULL);
    show("spins", (long)contend(NULL));
    show("spins", (long)join_thread(other));
    CHECK(count == 6);
}
