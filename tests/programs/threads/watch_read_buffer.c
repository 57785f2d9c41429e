// Watches a buffer that the kernel fills for another thread.
#include "check.h"

static int channel[2];
static volatile char buffer[4];

static void *fill(UNUSED void *argument) {
    CHECK(read(channel[0], (char *)buffer, 4) == 4);
    return NULL;
}

int main(void) {
    CHECK(pipe(channel) == 0);
    pthread_t reader = start_thread(fill, NULL);
    sleep_ms(2);
    midpoint();
    CHECK(write(channel[1], "data", 4) == 4);
    long looks = 0;
    while (buffer[3] != 'a') {
        looks++;
        sched_yield();
    }
    join_thread(reader);
    show("looks", looks);
}
