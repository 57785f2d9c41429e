// Works on sockets through io_uring: names, messages, timeouts, poll, multishot, and both kinds of provided buffers.
// flags: -luring
#include "loopback.h"
#include "uring.h"

#include <poll.h>

enum { BUFFERS = 4, BUFFER_BYTES = 48, RING_GROUP = 3, PLAIN_GROUP = 5 };

static struct io_uring ring;
static char buffers[BUFFERS][BUFFER_BYTES], sent[32];

static void send_random(int fd) {
    fill_random(sent, sizeof sent);
    CHECK(send(fd, sent, sizeof sent, 0) == sizeof sent);
}

static void receive_message(void) {
    struct sockaddr_in address, sender;
    char text[64], control[64];
    int receiver = bind_loopback(SOCK_DGRAM, &address), on = 1;
    CHECK(setsockopt(receiver, SOL_SOCKET, SO_TIMESTAMP, &on, sizeof on) == 0);
    struct iovec part = {text, sizeof text};
    struct msghdr message = {&sender, sizeof sender, &part, 1, control, sizeof control, 0};
    REQUEST(&ring, 0, 0, recvmsg, receiver, &message, 0);
    CHECK(io_uring_submit(&ring) == 1);
    send_random(connect_to(SOCK_DGRAM, &address));
    CHECK(take_completion(&ring).res == sizeof sent && memcmp(text, sent, sizeof sent) == 0);
    show("message", sender.sin_port + digest(control, message.msg_controllen));
}

static void time_out_and_poll(int server, int client) {
    struct __kernel_timespec soon = {0, 1000000};
    int results[2];
    REQUEST(&ring, 0, IOSQE_IO_LINK, recv, server, buffers[0], BUFFER_BYTES, 0);
    REQUEST(&ring, 1, 0, link_timeout, &soon, 0);
    collect(&ring, 2, results);
    CHECK(results[0] == -ECANCELED && results[1] == -ETIME);
    CHECK(PERFORM(&ring, timeout, &soon, 0, 0) == -ETIME && PERFORM(&ring, poll_add, client, POLLOUT) == POLLOUT);
}

static unsigned check_chosen_buffer(struct completion completion) {
    unsigned id = completion.flags >> IORING_CQE_BUFFER_SHIFT;
    CHECK(completion.res == sizeof sent && completion.flags & IORING_CQE_F_BUFFER);
    CHECK(memcmp(buffers[id], sent, sizeof sent) == 0);
    show("chosen", digest(buffers[id], sizeof sent));
    return id;
}

static void receive_into_plain_buffers(int server, int client) {
    CHECK(PERFORM(&ring, provide_buffers, buffers, BUFFER_BYTES, BUFFERS, PLAIN_GROUP, 0) == 0);
    for (int round = 0; round < BUFFERS; round++) {
        REQUEST(&ring, 0, IOSQE_BUFFER_SELECT, recv, server, NULL, BUFFER_BYTES, 0)->buf_group = PLAIN_GROUP;
        send_random(client);
        check_chosen_buffer(take_completion(&ring));
    }
}

static void provide(struct io_uring_buf_ring *pool, unsigned id) {
    io_uring_buf_ring_add(pool, buffers[id], BUFFER_BYTES, id, BUFFERS - 1, 0);
    io_uring_buf_ring_advance(pool, 1);
}

static void receive_many_times(int server, int client) {
    struct io_uring_buf_ring *pool = (void *)map_memory(PAGE, MAP_PRIVATE, -1);
    struct io_uring_buf_reg registration = {.ring_addr = (uintptr_t)pool, .ring_entries = BUFFERS, .bgid = RING_GROUP};
    int results[3];
    CHECK(io_uring_register_buf_ring(&ring, &registration, 0) == 0);
    for (unsigned id = 0; id < BUFFERS; id++) {
        provide(pool, id);
    }
    REQUEST(&ring, 1, IOSQE_BUFFER_SELECT, recv_multishot, server, NULL, 0, 0)->buf_group = RING_GROUP;
    for (int round = 0; round < 40; round++) {
        send_random(client);
        round == 9 ? midpoint() : (void)0;
        provide(pool, check_chosen_buffer(take_completion(&ring)));
    }
    REQUEST(&ring, 2, 0, cancel64, 1, 0);
    collect(&ring, 2, results);
    CHECK(results[1] == -ECANCELED && results[2] == 0);
}

int main(void) {
    struct sockaddr_in address, peer;
    socklen_t length = sizeof peer;
    int results[2], listener = bind_loopback(SOCK_STREAM, &address);
    start_uring(&ring, 4, IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG);
    int client = PERFORM(&ring, socket, AF_INET, SOCK_STREAM, 0, 0);
    REQUEST(&ring, 0, 0, accept, listener, (void *)&peer, &length, 0);
    REQUEST(&ring, 1, 0, connect, client, (void *)&address, sizeof address);
    collect(&ring, 2, results);
    CHECK(results[0] >= 0 && results[1] == 0 && length == sizeof peer);
    show("peer", peer.sin_port);
    REQUEST(&ring, 9, 0, multishot_accept, listener, NULL, NULL, 0);
    for (int round = 0; round < 2; round++) {
        connect_to(SOCK_STREAM, &address);
        CHECK(take_completion(&ring).flags & IORING_CQE_F_MORE);
    }
    receive_message();
    time_out_and_poll(results[0], client);
    receive_into_plain_buffers(results[0], client);
    receive_many_times(results[0], client);
    io_uring_queue_exit(&ring);
}
