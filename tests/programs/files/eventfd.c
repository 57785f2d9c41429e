// Wakes a thread through an eventfd.
#include "check.h"

#include <sys/eventfd.h>

static int fd;

static void *await_count(UNUSED void *argument) {
    eventfd_t count;
    CHECK(eventfd_read(fd, &count) == 0);
    return (void *)count;
}

int main(void) {
    fd = eventfd(0, 0);
    pthread_t thread = start_thread(await_count, NULL);
    midpoint();
    CHECK(eventfd_write(fd, getpid()) == 0);
    long count = (long)join_thread(thread);
    CHECK(count == getpid());
    show("count", count);
}
