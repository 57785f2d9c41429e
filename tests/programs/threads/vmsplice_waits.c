// Waits in vmsplice for another thread, at each end of a pipe.
#include "check.h"

#include <sys/uio.h>

static int ends[2];
static char sent[MIB], received[MIB];

static void transfer(int fd, char *buffer) {
    for (long done = 0; done < MIB;) {
        long count = vmsplice(fd, &(struct iovec){buffer + done, MIB - done}, 1, 0);
        CHECK(count > 0);
        done += count;
    }
}

static void *receive(UNUSED void *argument) {
    transfer(ends[0], received);
    return NULL;
}

int main(void) {
    CHECK(pipe(ends) == 0);
    fill_random(sent, MIB);
    pthread_t thread = start_thread(receive, NULL);
    sleep_ms(20);
    midpoint();
    transfer(ends[1], sent);
    join_thread(thread);
    CHECK(memcmp(sent, received, MIB) == 0);
    show("received", digest(received, MIB));
}
