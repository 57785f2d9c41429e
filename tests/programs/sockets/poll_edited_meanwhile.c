// Changes an entry of the array that another thread is polling, of which the kernel writes only revents.
#include "check.h"

#include <poll.h>

static struct pollfd entries[2] = {{.events = POLLIN}, {.fd = -1}};

static void *wait_for_input(UNUSED void *argument) {
    CHECK(poll(entries, 2, -1) == 1);
    return NULL;
}

int main(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    entries[0].fd = ends[0];
    pthread_t waiter = start_thread(wait_for_input, NULL);
    sleep_ms(50);
    midpoint();
    entries[1].events = POLLOUT;
    send_byte(ends[1], 1);
    join_thread(waiter);
    CHECK(entries[0].revents == POLLIN && entries[1].events == POLLOUT);
    show("entries", digest(entries, sizeof entries));
}
