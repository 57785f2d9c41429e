// Cancels a thread that is blocked in read, and runs its cleanup.
#include "check.h"

static int channel[2];
static bool cleaned;

static void clean(UNUSED void *argument) {
    cleaned = true;
    show("cancelled", gettid());
}

static void *block(UNUSED void *argument) {
    pthread_cleanup_push(clean, NULL);
    receive_byte(channel[0]);
    pthread_cleanup_pop(0);
    return NULL;
}

int main(void) {
    CHECK(pipe(channel) == 0);
    pthread_t thread = start_thread(block, NULL);
    sleep_ms(2);
    midpoint();
    CHECK(pthread_cancel(thread) == 0);
    CHECK(join_thread(thread) == PTHREAD_CANCELED && cleaned);
}
