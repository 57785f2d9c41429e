// Has select change its sets and its timeout.
#include "check.h"

#include <sys/socket.h>

int main(void) {
    int pair[2];
    fd_set readable, writable;
    struct timeval timeout = {100, 0};
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && dup2(pair[1], 200) == 200);
    send_byte(pair[0], 1);
    FD_ZERO(&readable);
    FD_SET(pair[0], &readable);
    FD_SET(200, &readable);
    writable = readable;
    midpoint();
    CHECK(syscall(SYS_select, 201, &readable, &writable, NULL, &timeout) == 3);
    CHECK(FD_ISSET(200, &readable) && !FD_ISSET(pair[0], &readable));
    show("left", timeout.tv_usec);
    FD_CLR(200, &writable);
    CHECK(select(201, &writable, NULL, NULL, &(struct timeval){0, 1000}) == 0 && !FD_ISSET(pair[0], &writable));
}
