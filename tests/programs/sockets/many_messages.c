// Sends and receives several datagrams in one call each.
#include "check.h"

#include <sys/socket.h>

int main(void) {
    int pair[2];
    char texts[4][8] = {{0}};
    struct iovec out[] = {{"a", 1}, {"bb", 2}, {"ccc", 3}}, in[4];
    struct mmsghdr sent[3] = {0}, received[4] = {0};
    for (int i = 0; i < 3; i++) {
        sent[i].msg_hdr = (struct msghdr){.msg_iov = &out[i], .msg_iovlen = 1};
    }
    for (int i = 0; i < 4; i++) {
        in[i] = (struct iovec){texts[i], 7};
        received[i].msg_hdr = (struct msghdr){.msg_iov = &in[i], .msg_iovlen = 1};
    }
    CHECK(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && sendmmsg(pair[0], sent, 3, 0) == 3 && sent[2].msg_len == 3);
    midpoint();
    struct timespec timeout = {100, 0};
    CHECK(recvmmsg(pair[1], received, 4, MSG_WAITFORONE, &timeout) == 3 && received[1].msg_len == 2);
    CHECK(strcmp(texts[2], "ccc") == 0);
    printf("%s %s %s %ld\n", texts[0], texts[1], texts[2], timeout.tv_nsec);
}
