// Waits for an io_uring without entering it: through epoll, through an eventfd, and by polling with no call at all.
// flags: -luring
#include "uring.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

enum { ROUNDS = 3 };

static struct io_uring ring;
static int data[2], go[2];

static void *feed(UNUSED void *unused) {
    for (uint64_t value; receive_byte(go[0]);) {
        sleep_ms(2);
        fill_random(&value, sizeof value);
        CHECK(write(data[1], &value, sizeof value) == sizeof value);
    }
    return NULL;
}

static void start_read(uint64_t *value) {
    REQUEST(&ring, 0, 0, read, data[0], value, sizeof *value, -1);
    CHECK(io_uring_submit(&ring) == 1);
    send_byte(go[1], 1);
}

static void end_read(const char *name, const uint64_t *value) {
    CHECK(io_uring_cq_ready(&ring) == 1 && take_completion(&ring).res == sizeof *value);
    show(name, (long)*value);
}

int main(void) {
    uint64_t value, count;
    struct epoll_event event = {.events = EPOLLIN};
    start_uring(&ring, 4, 0);
    int poller = epoll_create1(0), bell = eventfd(0, 0);
    CHECK(pipe(data) == 0 && pipe(go) == 0 && epoll_ctl(poller, EPOLL_CTL_ADD, ring.ring_fd, &event) == 0);
    pthread_t feeder = start_thread(feed, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        CHECK(epoll_wait(poller, &event, 1, 0) == 0);
        for (start_read(&value); epoll_wait(poller, &event, 1, -1) != 1;) {
            CHECK(errno == EINTR);
        }
        end_read("epoll", &value);
    }
    CHECK(io_uring_register_eventfd(&ring, bell) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        start_read(&value);
        round == 1 ? midpoint() : (void)0;
        CHECK(read(bell, &count, sizeof count) == sizeof count);
        end_read("eventfd", &value);
    }
    for (int round = 0; round < ROUNDS; round++) {
        volatile long looks = 0;
        for (start_read(&value); !io_uring_cq_ready(&ring);) {
            looks++;
        }
        end_read("polled", &value);
        show("looks", looks);
    }
    send_byte(go[1], 0);
    join_thread(feeder);
    io_uring_queue_exit(&ring);
}
