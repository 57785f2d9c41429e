// Uses an io_uring whose work waits for its next entry: sends, multishot poll and messages, and a queue that overflows.
// flags: -luring
#include "loopback.h"
#include "uring.h"

#include <poll.h>

enum { ENTRIES = 4, BUFFERS = 2, BUFFER_BYTES = 128, GROUP = 2, CROWD = 5 * ENTRIES };

static struct io_uring ring;
static char sent[32], buffers[BUFFERS][BUFFER_BYTES];

static void receive_sent(const char *name, int fd) {
    char got[sizeof sent];
    CHECK(PERFORM(&ring, recv, fd, got, sizeof got, MSG_WAITALL) == sizeof got && memcmp(got, sent, sizeof got) == 0);
    show(name, digest(got, sizeof got));
    fill_random(sent, sizeof sent);
}

static void send_in_all_ways(int client, int server) {
    struct iovec whole = {sent, sizeof sent};
    struct msghdr message = {.msg_iov = &whole, .msg_iovlen = 1};
    CHECK(PERFORM(&ring, send, client, sent, sizeof sent, 0) == sizeof sent);
    receive_sent("send", server);
    CHECK(PERFORM(&ring, sendmsg, client, &message, 0) == sizeof sent);
    receive_sent("sendmsg", server);
    CHECK(PERFORM(&ring, writev, client, &whole, 1, 0) == sizeof sent);
    receive_sent("writev", server);
    CHECK(PERFORM(&ring, send_zc, client, sent, sizeof sent, 0, 0) == sizeof sent);
    CHECK(take_completion(&ring).flags & IORING_CQE_F_NOTIF);
    receive_sent("send_zc", server);
    CHECK(io_uring_register_buffers(&ring, &whole, 1) == 0);
    CHECK(PERFORM(&ring, write_fixed, client, sent, sizeof sent, 0, 0) == sizeof sent);
    receive_sent("write_fixed", server);
}

static void cancel(uint64_t key) {
    int results[3];
    REQUEST(&ring, 2, 0, cancel64, key, 0);
    collect(&ring, 2, results);
    CHECK(results[key] == -ECANCELED && results[2] == 0);
}

static void poll_many_times(void) {
    int ends[2];
    CHECK(pipe(ends) == 0);
    REQUEST(&ring, 1, 0, poll_multishot, ends[0], POLLIN);
    for (int round = 0; round < 3; round++) {
        send_byte(ends[1], 1);
        struct completion completion = take_completion(&ring);
        CHECK(completion.res & POLLIN && completion.flags & IORING_CQE_F_MORE && receive_byte(ends[0]) == 1);
    }
    cancel(1);
}

static void receive_many_messages(void) {
    struct sockaddr_in address;
    struct msghdr message = {.msg_namelen = sizeof address};
    int receiver = bind_loopback(SOCK_DGRAM, &address), sender = connect_to(SOCK_DGRAM, &address);
    CHECK(PERFORM(&ring, provide_buffers, buffers, BUFFER_BYTES, BUFFERS, GROUP, 0) == 0);
    REQUEST(&ring, 1, IOSQE_BUFFER_SELECT, recvmsg_multishot, receiver, &message, 0)->buf_group = GROUP;
    for (int round = 0; round < 3; round++) {
        fill_random(sent, sizeof sent);
        CHECK(send(sender, sent, sizeof sent, 0) == sizeof sent);
        struct completion completion = take_completion(&ring);
        unsigned id = completion.flags >> IORING_CQE_BUFFER_SHIFT;
        struct io_uring_recvmsg_out *header = io_uring_recvmsg_validate(buffers[id], completion.res, &message);
        CHECK(header && memcmp(io_uring_recvmsg_payload(header, &message), sent, sizeof sent) == 0);
        show("message", digest(header, completion.res));
        CHECK(PERFORM(&ring, provide_buffers, buffers[id], BUFFER_BYTES, 1, GROUP, id) == 0);
    }
    cancel(1);
}

// At the checkpoint the kernel has filled buffers whose completions have found no room in the ring.
static void overflow(void) {
    uint64_t values[CROWD] = {0};
    int results[CROWD], fd = open("/dev/urandom", O_RDONLY);
    for (int key = 0; key < CROWD; key++) {
        REQUEST(&ring, key, 0, read, fd, &values[key], sizeof *values, 0);
        CHECK(io_uring_submit(&ring) == 1);
    }
    midpoint();
    collect(&ring, CROWD, results);
    for (int key = 0; key < CROWD; key++) {
        CHECK(results[key] == sizeof *values && values[key]);
    }
    show("overflow", digest(values, sizeof values));
}

int main(void) {
    struct sockaddr_in address;
    int listener = bind_loopback(SOCK_STREAM, &address), client = connect_to(SOCK_STREAM, &address);
    start_uring(&ring, ENTRIES, IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
    fill_random(sent, sizeof sent);
    overflow();
    poll_many_times();
    receive_many_messages();
    send_in_all_ways(client, accept(listener, NULL, NULL));
    io_uring_queue_exit(&ring);
}
