// Receives a datagram with its sender's address.
#include "check.h"

#include "loopback.h"

int main(void) {
    struct sockaddr_in to, from, seen;
    socklen_t length = sizeof seen;
    char text[16] = {0};
    int receiver = bind_loopback(SOCK_DGRAM, &to), sender = bind_loopback(SOCK_DGRAM, &from);
    CHECK(sendto(sender, "datagram", 8, 0, &to, sizeof to) == 8);
    midpoint();
    CHECK(recvfrom(receiver, text, sizeof text, 0, &seen, &length) == 8 && seen.sin_port == from.sin_port);
    printf("%s from %d\n", text, ntohs(seen.sin_port));
}
