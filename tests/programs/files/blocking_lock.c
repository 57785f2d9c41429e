// Blocks in flock until another thread lets go.
#include "check.h"

#include <sys/file.h>

static volatile int released;

static void *take(UNUSED void *argument) {
    CHECK(flock(open("data", O_RDONLY), LOCK_EX) == 0 && released);
    return NULL;
}

int main(void) {
    int fd = create_file("data", "");
    CHECK(flock(fd, LOCK_EX) == 0);
    pthread_t thread = start_thread(take, NULL);
    sleep_ms(2);
    midpoint();
    released = 1;
    CHECK(flock(fd, LOCK_UN) == 0);
    join_thread(thread);
    show("time", clock_ns(CLOCK_MONOTONIC));
}
