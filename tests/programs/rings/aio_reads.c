// Reads through AIO while another thread takes the events, then takes some straight from the ring, forks, and destroys
// the context with a request that nobody has waited for.
#include "check.h"

#include <linux/aio_abi.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

enum { BLOCKS = 8, ROUNDS = 40 };

struct event_ring {
    unsigned id, slots, head, tail, rest[4];
    struct io_event events[];
};

static aio_context_t context;
static char data[BLOCKS][PAGE], copies[BLOCKS][PAGE] __attribute__((aligned(PAGE)));
static struct iocb requests[BLOCKS];
static int fd, done[2];

static void start_read(int block, int from, int bell) {
    struct iocb *request = &requests[block];
    *request = (struct iocb){.aio_data = from, .aio_key = 77, .aio_fildes = fd, .aio_buf = (uintptr_t)copies[block]};
    request->aio_nbytes = PAGE;
    request->aio_offset = from * PAGE;
    request->aio_flags = bell < 0 ? 0 : IOCB_FLAG_RESFD;
    request->aio_resfd = bell;
    CHECK(syscall(SYS_io_submit, context, 1, &request) == 1);
}

static long check_event(const struct io_event *event) {
    long block = (struct iocb *)event->obj - requests;
    CHECK(event->res == PAGE && memcmp(copies[block], data[event->data], PAGE) == 0);
    return block;
}

static void *take_events(UNUSED void *unused) {
    struct io_event events[BLOCKS];
    for (long left = ROUNDS * BLOCKS, count; left; left -= count) {
        CHECK((count = syscall(SYS_io_getevents, context, 1, BLOCKS, events, NULL)) > 0);
        for (int i = 0; i < count; i++) {
            send_byte(done[1], (char)check_event(&events[i]));
        }
    }
    return NULL;
}

static void take_from_ring(int bell) {
    struct event_ring *ring = (struct event_ring *)context;
    uint64_t count;
    start_read(0, 3, bell);
    CHECK(bell < 0 || read(bell, &count, sizeof count) == sizeof count);
    while (ring->head == __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE)) {
    }
    check_event(&ring->events[ring->head]);
    __atomic_store_n(&ring->head, (ring->head + 1) % ring->slots, __ATOMIC_RELEASE);
    CHECK(syscall(SYS_io_getevents, context, 0, 1, &(struct io_event){0}, &(struct timespec){0}) == 0);
}

int main(void) {
    require(syscall(SYS_io_setup, BLOCKS, &context) == 0, "AIO");
    fill_random(data, sizeof data);
    CHECK(pipe(done) == 0 && write(fd = create_file("data", ""), data, sizeof data) == sizeof data);
    // Where the file system has no direct I/O, each read is complete when it has been submitted.
    fcntl(fd, F_SETFL, O_DIRECT);
    pthread_t taker = start_thread(take_events, NULL);
    for (int read = 0; read < (ROUNDS + 1) * BLOCKS; read++) {
        int block = read < BLOCKS ? read : receive_byte(done[0]);
        read < ROUNDS *BLOCKS ? start_read(block, read * 5 / 3 % BLOCKS, -1) : (void)0;
        read == 100 ? midpoint() : (void)0;
    }
    join_thread(taker);
    show("copies", digest(copies, sizeof copies));
    take_from_ring(eventfd(0, 0));
    start_read(1, 2, -1);
    pid_t child = fork_child();
    if (child == 0) {
        CHECK_FAILS(syscall(SYS_io_destroy, context), EINVAL);
        _exit(0);
    }
    CHECK(reap(child) == 0);
    struct io_event event;
    CHECK(syscall(SYS_io_getevents, context, 1, 1, &event, NULL) == 1 && check_event(&event) == 1);
    take_from_ring(-1);
    start_read(2, 7, -1);
    CHECK(syscall(SYS_io_destroy, context) == 0 && memcmp(copies[2], data[7], PAGE) == 0);
    show("last", digest(copies[2], PAGE));
}
