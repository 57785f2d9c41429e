// Writes megabytes to a pipe in one blocking call, which must not be cut short.
#include "check.h"

#define SIZE (2 * MIB)
static char sent[SIZE], received[SIZE];
static int channel[2];

static void *write_all(UNUSED void *argument) {
    CHECK(write(channel[1], sent, SIZE) == SIZE);
    return NULL;
}

int main(void) {
    CHECK(pipe(channel) == 0);
    fill_random(sent, SIZE);
    pthread_t writer = start_thread(write_all, NULL);
    long reads = 0;
    for (long done = 0; done < SIZE;) {
        long count = read(channel[0], received + done, SIZE - done);
        CHECK(count > 0);
        done += count;
        if (++reads == 2) {
            midpoint();
        }
    }
    join_thread(writer);
    CHECK(memcmp(sent, received, SIZE) == 0);
    show("reads", reads);
}
