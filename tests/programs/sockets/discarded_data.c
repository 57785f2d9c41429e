// Has TCP discard data with MSG_TRUNC, which leaves the buffers as they were.
#include "check.h"

#include "loopback.h"

int main(void) {
    struct sockaddr_in address;
    char text[] = "abcdefgh";
    int listener = bind_loopback(SOCK_STREAM, &address), sender = connect_to(SOCK_STREAM, &address);
    int receiver = accept(listener, NULL, NULL);
    CHECK(send(sender, "012345670123456701234567!", 25, 0) == 25);
    midpoint();
    CHECK(recv(receiver, text, 8, MSG_TRUNC | MSG_WAITALL) == 8 && strcmp(text, "abcdefgh") == 0);
    struct iovec parts[] = {{text + 3, 5}, {text, 3}};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = parts, .msg_iovlen = 2}};
    CHECK(recvmsg(receiver, &message.msg_hdr, MSG_TRUNC | MSG_WAITALL) == 8 && strcmp(text, "abcdefgh") == 0);
    CHECK(recvmmsg(receiver, &message, 1, MSG_TRUNC | MSG_WAITALL, NULL) == 1 && message.msg_len == 8);
    CHECK(strcmp(text, "abcdefgh") == 0 && receive_byte(receiver) == '!');
    puts(text);
}
