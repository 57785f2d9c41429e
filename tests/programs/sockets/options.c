// Reads socket options of several sizes.
#include "check.h"

#include "loopback.h"
#include <netinet/tcp.h>

int main(void) {
    struct sockaddr_in address;
    bind_loopback(SOCK_STREAM, &address);
    int fd = connect_to(SOCK_STREAM, &address), value[2] = {-1, -1};
    socklen_t length = sizeof value;
    CHECK(setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);
    CHECK(getsockopt(fd, IPPROTO_TCP, TCP_NODELAY, value, &length) == 0);
    CHECK(length == sizeof(int) && value[0] == 1 && value[1] == -1);
    midpoint();
    struct tcp_info info;
    length = sizeof info;
    CHECK(getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &length) == 0 && info.tcpi_state == TCP_ESTABLISHED);
    show("round trip", info.tcpi_rtt);
}
