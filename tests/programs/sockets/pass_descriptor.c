// Passes a descriptor in a control message.
#include "check.h"

#include <sys/socket.h>

int main(void) {
    int pair[2], fd = create_file("data", "p");
    char byte = 'x';
    _Alignas(struct cmsghdr) char control[64] = {0};
    struct iovec data = {&byte, 1};
    struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = control, .msg_controllen = CMSG_SPACE(sizeof fd)};
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(sizeof fd);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(header), &fd, sizeof fd);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && sendmsg(pair[0], &message, 0) == 1);
    memset(control, 0, sizeof control);
    message.msg_controllen = sizeof control;
    midpoint();
    CHECK(recvmsg(pair[1], &message, 0) == 1 && message.msg_controllen == CMSG_SPACE(sizeof fd));
    memcpy(&fd, CMSG_DATA(header), sizeof fd);
    CHECK(header->cmsg_type == SCM_RIGHTS && receive_byte(fd) == 'p');
    show("descriptor", fd);
}
