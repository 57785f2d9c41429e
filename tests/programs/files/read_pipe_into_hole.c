// A read that meets a fault half-way through its buffer leaves the rest of the data in the pipe or socket.
#include "check.h"
#include <sys/socket.h>
#include <sys/uio.h>

enum { SENT = 3 * PAGE, GUARD_INSTALL = 102 };
enum obstacle { NO_ACCESS, READ_ONLY, UNMAPPED, END_OF_PRIVATE_FILE, END_OF_FILE, GUARD, OBSTACLES };
enum way { READ, READV, RECVMSG, WAYS };

static char sent[SENT], received[SENT];
static int ends[2];

static void send_pages(void) {
    for (int at = 0; at < SENT; at += PAGE) {
        CHECK(write(ends[1], sent + at, PAGE) == PAGE);
    }
}

static void *send_later(UNUSED void *unused) {
    sleep_ms(5);
    CHECK(write(ends[1], sent, SENT) == SENT);
    return NULL;
}

static long receive(enum way way, char *buffer) {
    struct iovec parts[] = {{buffer, 100}, {buffer + 100, PAGE - 100}, {buffer + PAGE, 2 * PAGE}};
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = 3};
    return way == READ    ? read(ends[0], buffer, SENT)
           : way == READV ? readv(ends[0], parts, 3)
                          : recvmsg(ends[0], &message, 0);
}

static void expect_rest(const char *buffer, long count) {
    CHECK(count == PAGE && memcmp(buffer, sent, PAGE) == 0 && close(ends[1]) == 0);
    CHECK(read(ends[0], received, SENT) == SENT - PAGE && memcmp(received, sent + PAGE, SENT - PAGE) == 0);
    CHECK(close(ends[0]) == 0);
}

static bool obstruct(enum obstacle obstacle, char *page, int file) {
    switch (obstacle) {
    case NO_ACCESS:
        return mprotect(page, PAGE, PROT_NONE) == 0;
    case READ_ONLY:
        return mprotect(page, PAGE, PROT_READ) == 0;
    case UNMAPPED:
        return munmap(page, PAGE) == 0;
    case END_OF_PRIVATE_FILE:
        return mmap(page - PAGE, SENT, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, open("data", O_RDONLY), 0) !=
               MAP_FAILED;
    case END_OF_FILE:
        return mmap(page - PAGE, SENT, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) != MAP_FAILED;
    default:
        return madvise(page, PAGE, GUARD_INSTALL) == 0;
    }
}

static void try_read(enum obstacle obstacle, enum way way, int file) {
    char *buffer = map_memory(SENT, MAP_PRIVATE, -1);
    CHECK((way == RECVMSG ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) == 0);
    // The same buffer was whole a moment before.
    send_pages();
    CHECK(receive(way, buffer) == SENT);
    if (!obstruct(obstacle, buffer + PAGE, file)) {
        CHECK(obstacle == GUARD && errno == EINVAL);
        return;
    }
    send_pages();
    expect_rest(buffer, receive(way, buffer));
    CHECK(munmap(buffer, SENT) == 0);
}

// Finding the end of a buffer must not make its pages resident.
static void read_into_roomy_buffer(void) {
    unsigned char resident[64];
    char *buffer = map_memory(sizeof resident * PAGE, MAP_PRIVATE, -1);
    CHECK(pipe(ends) == 0 && madvise(buffer, sizeof resident * PAGE, MADV_NOHUGEPAGE) == 0);
    send_byte(ends[1], 'x');
    CHECK(read(ends[0], buffer, sizeof resident * PAGE) == 1);
    CHECK(mincore(buffer, sizeof resident * PAGE, resident) == 0 && resident[0] && !resident[1] && !resident[40]);
}

int main(void) {
    fill_random(sent, sizeof sent);
    read_into_roomy_buffer();
    int file = create_file("data", "");
    CHECK(ftruncate(file, PAGE) == 0);
    for (enum obstacle obstacle = 0; obstacle < OBSTACLES; obstacle++) {
        for (enum way way = 0; way < WAYS; way++) {
            try_read(obstacle, way, file);
        }
    }
    midpoint();
    char *buffer = map_memory(SENT, MAP_PRIVATE, -1);
    CHECK(pipe(ends) == 0 && obstruct(NO_ACCESS, buffer + PAGE, -1));
    pthread_t sender = start_thread(send_later, NULL);
    long count = read(ends[0], buffer, SENT);
    join_thread(sender);
    expect_rest(buffer, count);
    show("rest", digest(received, sizeof received));
}
