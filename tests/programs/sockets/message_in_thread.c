// Blocks a thread in recvmsg, which fills a name, two buffers, a timestamp and flags.
#include "check.h"

#include "loopback.h"

static int receiver;

static void *receive(UNUSED void *argument) {
    char head[2], tail[2];
    _Alignas(struct cmsghdr) char control[64];
    struct sockaddr_storage name;
    struct iovec parts[] = {{head, 2}, {tail, 2}};
    struct msghdr message = {&name, sizeof name, parts, 2, control, sizeof control, 0};
    CHECK(recvmsg(receiver, &message, 0) == 4 && tail[1] == 'd' && message.msg_flags == MSG_TRUNC);
    CHECK(message.msg_namelen == sizeof(struct sockaddr_in) && message.msg_controllen > 0);
    show("timestamp", digest(control, message.msg_controllen));
    return NULL;
}

int main(void) {
    struct sockaddr_in address;
    receiver = bind_loopback(SOCK_DGRAM, &address);
    CHECK(setsockopt(receiver, SOL_SOCKET, SO_TIMESTAMP, &(int){1}, sizeof(int)) == 0);
    pthread_t thread = start_thread(receive, NULL);
    sleep_ms(2);
    midpoint();
    CHECK(send(connect_to(SOCK_DGRAM, &address), "abcdef", 6, 0) == 6);
    join_thread(thread);
}
