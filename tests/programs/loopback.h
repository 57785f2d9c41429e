// Loopback sockets for the test programs.
#pragma once

#include "check.h"

#include <arpa/inet.h>
#include <sys/socket.h>

// Binds a new socket to a free loopback port, which it leaves in `address`.
static inline int bind_loopback(int type, struct sockaddr_in *address) {
    *address = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof *address;
    int fd = socket(AF_INET, type, 0);
    CHECK(fd >= 0 && bind(fd, address, length) == 0);
    CHECK(getsockname(fd, address, &length) == 0 && length == sizeof *address);
    CHECK(type != SOCK_STREAM || listen(fd, 16) == 0);
    return fd;
}

static inline int connect_to(int type, const struct sockaddr_in *address) {
    int fd = socket(AF_INET, type, 0);
    CHECK(fd >= 0 && connect(fd, address, sizeof *address) == 0);
    return fd;
}
