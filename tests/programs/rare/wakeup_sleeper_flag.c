// Missed wake-up: a consumer finds its queue empty, and only then says that it wants to be woken.
// exit: 124
#include "check.h"
#include <semaphore.h>
#include <stdatomic.h>

enum { ITEMS = 3 };
static atomic_int queued;
static atomic_bool is_asleep;
static sem_t alarm_bell;

static void *consume(UNUSED void *argument) {
    for (int done = 0; done < ITEMS;) {
        if (queued > 0) {
            queued--;
            done++;
        } else {
            is_asleep = true;
            sem_wait(&alarm_bell);
        }
    }
    return NULL;
}

int main(void) {
    CHECK(sem_init(&alarm_bell, 0, 0) == 0);
    pthread_t consumer = start_thread(consume, NULL);
    for (int i = 0; i < ITEMS; i++) {
        sleep_ms(1);
        queued++;
        if (atomic_exchange(&is_asleep, false)) {
            sem_post(&alarm_bell);
        }
    }
    join_thread(consumer);
}
