// Connects to a named Unix socket, and learns who the peer is.
#include "check.h"

#include <sys/socket.h>
#include <sys/un.h>

int main(void) {
    struct sockaddr_un address = {AF_UNIX, "socket"}, seen;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0), client = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    CHECK(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(connect(client, &address, sizeof address) == 0);
    midpoint();
    struct ucred peer;
    socklen_t length = sizeof peer;
    CHECK(getsockopt(accept(listener, NULL, NULL), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
          peer.pid == getpid());
    length = sizeof seen;
    CHECK(getpeername(client, &seen, &length) == 0 && strcmp(seen.sun_path, "socket") == 0);
    show("peer", peer.pid);
}
