// Atomicity violation: two threads add to a counter without a lock.
// exit: 1
#include "check.h"

enum { ADDITIONS = 20 };
static volatile long counter;

static void *add(UNUSED void *argument) {
    for (int i = 0; i < ADDITIONS; i++) {
        counter = counter + 1;
    }
    return NULL;
}

int main(void) {
    pthread_t first = start_thread(add, NULL), second = start_thread(add, NULL);
    join_thread(first);
    join_thread(second);
    CHECK(counter == 2 * ADDITIONS);
}
