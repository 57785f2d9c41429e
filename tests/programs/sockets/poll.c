// Wakes from poll when another thread hangs up.
#include "check.h"

#include <poll.h>
#include <sys/socket.h>

static int pair[2];

static void *hang_up(UNUSED void *argument) {
    sleep_ms(2);
    midpoint();
    CHECK(shutdown(pair[1], SHUT_WR) == 0);
    return NULL;
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    struct pollfd watches[] = {{-1, POLLIN, 77}, {pair[0], POLLRDHUP, 0}};
    CHECK(poll(watches, 2, 1) == 0 && watches[0].revents == 0);
    pthread_t thread = start_thread(hang_up, NULL);
    CHECK(poll(watches, 2, -1) == 1 && watches[1].revents == POLLRDHUP);
    join_thread(thread);
    show("events", watches[1].revents);
}
