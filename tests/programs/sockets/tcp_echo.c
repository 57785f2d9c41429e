// Echoes a byte over TCP, from a thread that blocks in accept.
#include "check.h"

#include "loopback.h"

static int listener;

static void *serve(UNUSED void *argument) {
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    int fd = accept4(listener, (struct sockaddr *)&peer, &length, SOCK_CLOEXEC);
    CHECK(fd >= 0 && length == sizeof(struct sockaddr_in));
    show("peer", digest(&peer, length));
    send_byte(fd, receive_byte(fd) + 1);
    return NULL;
}

int main(void) {
    struct sockaddr_in address;
    listener = bind_loopback(SOCK_STREAM, &address);
    pthread_t server = start_thread(serve, NULL);
    int fd = connect_to(SOCK_STREAM, &address);
    midpoint();
    send_byte(fd, 'a');
    CHECK(receive_byte(fd) == 'b');
    join_thread(server);
}
