// Waits in epoll, with no EINTR, while a child writes to three sockets.
#include "check.h"

#include <sys/epoll.h>
#include <sys/socket.h>

int main(void) {
    int pairs[3][2], poller = epoll_create1(0);
    for (int i = 0; i < 3; i++) {
        CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pairs[i]) == 0);
        CHECK(epoll_ctl(poller, EPOLL_CTL_ADD, pairs[i][0], &(struct epoll_event){EPOLLIN | EPOLLET, {.u64 = i}}) == 0);
    }
    pid_t child = fork_child();
    if (child == 0) {
        sleep_ms(2);
        midpoint();
        for (int i = 0; i < 3; i++) {
            send_byte(pairs[i][1], i);
        }
        _exit(0);
    }
    for (int seen = 0; seen < 3;) {
        struct epoll_event events[8];
        int count = epoll_wait(poller, events, 8, -1);
        CHECK(count > 0);
        for (int i = 0; i < count; i++, seen++) {
            CHECK(receive_byte(pairs[events[i].data.u64][0]) == (char)events[i].data.u64);
        }
        show("ready", count);
    }
    CHECK(reap(child) == 0);
}
