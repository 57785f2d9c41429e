// Loses updates on a plain counter, with a call between the load and the store.
#include "check.h"

enum { ROUNDS = 100000 };

static volatile long counter;

static void *add(void *marks) {
    for (int i = 0; i < ROUNDS; i++) {
        long value = counter;
        if (i % 10000 == 0) {
            usleep(100);
        }
        if (marks && i == ROUNDS / 2) {
            midpoint();
        }
        counter = value + 1;
    }
    return NULL;
}

int main(void) {
    pthread_t first = start_thread(add, "marks"), second = start_thread(add, NULL);
    join_thread(first);
    join_thread(second);
    CHECK(counter >= 2 && counter <= 2 * ROUNDS);
    show("total", counter);
}
