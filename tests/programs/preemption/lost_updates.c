// Loses updates on a plain counter, in loops that make no calls.
#include "check.h"

static volatile long counter;
static volatile int stop;

static void *add(UNUSED void *argument) {
    long additions = 0;
    do {
        counter = counter + 1;
        additions++;
    } while (!stop);
    return (void *)additions;
}

int main(void) {
    pthread_t first = start_thread(add, NULL), second = start_thread(add, NULL);
    sleep_ms(15);
    midpoint();
    sleep_ms(15);
    stop = 1;
    long additions = (long)join_thread(first) + (long)join_thread(second);
    CHECK(counter > 0 && counter <= additions);
    printf("total %ld lost %ld\n", counter, additions - counter);
}
