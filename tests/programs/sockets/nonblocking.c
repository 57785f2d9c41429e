// Fills a socket until EAGAIN, and drains it again.
#include "check.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

int main(void) {
    static char block[8192];
    int pair[2], waiting;
    long sent = 0, count;
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    while ((count = write(pair[0], block, sizeof block)) > 0) {
        sent += count;
    }
    CHECK(errno == EAGAIN);
    midpoint();
    CHECK(ioctl(pair[1], FIONREAD, &waiting) == 0 && waiting == sent);
    while ((count = read(pair[1], block, sizeof block)) > 0) {
        sent -= count;
    }
    CHECK(errno == EAGAIN && sent == 0);
    show("capacity", waiting);
}
