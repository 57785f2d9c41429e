// An echo server on liburing, with a multishot accept and a ring of provided buffers. Usage: echo PORT
#include <arpa/inet.h>
#include <errno.h>
#include <liburing.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ENTRIES = 1024, BUFFERS = 512, BUFFER_BYTES = 4096, GROUP = 1 };
enum step { ACCEPT, RECEIVE, SEND, CLOSE };

static struct io_uring ring;
static struct io_uring_buf pool_memory[BUFFERS] __attribute__((aligned(4096)));
static struct io_uring_buf_ring *const pool = (struct io_uring_buf_ring *)pool_memory;
static char buffers[BUFFERS][BUFFER_BYTES];
static int listener;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "echo: cannot %s\n", what);
        exit(1);
    }
}

static struct io_uring_sqe *next_request(void) {
    if (!io_uring_sq_space_left(&ring)) {
        io_uring_submit(&ring);
    }
    return io_uring_get_sqe(&ring);
}

static void label(struct io_uring_sqe *request, enum step step, int fd, unsigned buffer) {
    request->user_data = (__u64)fd << 32 | buffer << 8 | step;
}

static void provide(unsigned buffer) {
    io_uring_buf_ring_add(pool, buffers[buffer], BUFFER_BYTES, buffer, BUFFERS - 1, 0);
    io_uring_buf_ring_advance(pool, 1);
}

static void start(enum step step, int fd) {
    struct io_uring_sqe *request = next_request();
    if (step == ACCEPT) {
        io_uring_prep_multishot_accept(request, fd, NULL, NULL, 0);
    } else if (step == RECEIVE) {
        io_uring_prep_recv(request, fd, NULL, BUFFER_BYTES, 0);
        request->flags |= IOSQE_BUFFER_SELECT;
        request->buf_group = GROUP;
    } else {
        io_uring_prep_close(request, fd);
    }
    label(request, step, fd, 0);
}

static void answer(int fd, const struct io_uring_cqe *received) {
    unsigned buffer = received->flags >> IORING_CQE_BUFFER_SHIFT;
    if (received->res > 0) {
        struct io_uring_sqe *request = next_request();
        io_uring_prep_send(request, fd, buffers[buffer], received->res, MSG_WAITALL | MSG_NOSIGNAL);
        return label(request, SEND, fd, buffer);
    }
    if (received->flags & IORING_CQE_F_BUFFER) {
        provide(buffer);
    }
    start(received->res == -ENOBUFS ? RECEIVE : CLOSE, fd);
}

static void handle(const struct io_uring_cqe *completion) {
    int fd = completion->user_data >> 32;
    switch ((enum step)(completion->user_data & 0xff)) {
    case ACCEPT:
        if (completion->res >= 0) {
            start(RECEIVE, completion->res);
        }
        return completion->flags & IORING_CQE_F_MORE ? (void)0 : start(ACCEPT, fd);
    case RECEIVE:
        return answer(fd, completion);
    case SEND:
        provide(completion->user_data >> 8 & 0xffff);
        return start(completion->res < 0 ? CLOSE : RECEIVE, fd);
    case CLOSE:
        return;
    }
}

// The kernel takes its time to end the pending accept, and the socket would go on listening until then.
static void stop(int number) {
    shutdown(listener, SHUT_RDWR);
    _exit(number != SIGTERM);
}

int main(int count, char **arguments) {
    require(count == 2, "listen without a port");
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(atoi(arguments[1])), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct io_uring_buf_reg registration = {.ring_addr = (__u64)pool, .ring_entries = BUFFERS, .bgid = GROUP};
    int on = 1;
    listener = socket(AF_INET, SOCK_STREAM, 0);
    signal(SIGTERM, stop);
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    require(bind(listener, (void *)&address, sizeof address) == 0 && listen(listener, 512) == 0, "listen");
    require(io_uring_queue_init(ENTRIES, &ring, 0) == 0, "set up an io_uring");
    require(io_uring_register_buf_ring(&ring, &registration, 0) == 0, "register buffers");
    for (unsigned buffer = 0; buffer < BUFFERS; buffer++) {
        provide(buffer);
    }
    for (start(ACCEPT, listener);;) {
        int result = io_uring_submit_and_wait(&ring, 1);
        require(result >= 0 || result == -EINTR, "enter the ring");
        for (struct io_uring_cqe *completion; io_uring_cq_ready(&ring); io_uring_cqe_seen(&ring, completion)) {
            io_uring_peek_cqe(&ring, &completion);
            handle(completion);
        }
    }
}
