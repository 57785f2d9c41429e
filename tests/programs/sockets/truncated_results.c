// Gets lengths that exceed its buffers, and nothing written past them.
#include "check.h"

#include "loopback.h"

int main(void) {
    struct sockaddr_in address;
    char text[] = ".......", name[] = ".......";
    socklen_t length = 4;
    int receiver = bind_loopback(SOCK_DGRAM, &address);
    CHECK(send(connect_to(SOCK_DGRAM, &address), "0123456789", 10, 0) == 10);
    midpoint();
    CHECK(recvfrom(receiver, text, 3, MSG_TRUNC, (struct sockaddr *)name, &length) == 10);
    CHECK(strcmp(text, "012....") == 0 && length == sizeof address && strcmp(name + 4, "...") == 0);
    show("name", digest(name, sizeof name));
}
