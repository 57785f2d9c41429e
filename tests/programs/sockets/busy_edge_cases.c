// A non-blocking socket that has long been busy still fails, fills up, ends and is replaced like any other.
#include "check.h"
#include <sys/socket.h>
#include <sys/uio.h>

enum { BUSY_ROUNDS = 400 };

static int ends[2];

static void keep_busy(void) {
    for (int round = 0; round < BUSY_ROUNDS; round++) {
        char text[300], copy[sizeof text];
        long bytes = 1 + round % sizeof text;
        fill_random(text, bytes);
        CHECK((round % 2 ? write(ends[0], text, bytes) : send(ends[0], text, bytes, MSG_NOSIGNAL)) == bytes);
        CHECK(recv(ends[1], copy, sizeof copy, 0) == bytes);
        CHECK(writev(ends[1], (struct iovec[]){{copy, 1}, {copy + 1, bytes - 1}}, 2) == bytes);
        CHECK(read(ends[0], copy, sizeof copy) == bytes && memcmp(copy, text, bytes) == 0);
    }
}

static void open_busy_pair(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
    keep_busy();
}

static void check_buffers(void) {
    char *pages = map_memory(2 * PAGE, MAP_PRIVATE, -1), byte;
    CHECK(mprotect(pages + PAGE, PAGE, PROT_NONE) == 0);
    CHECK_FAILS(read(ends[0], &byte, 1), EAGAIN);
    keep_busy();
    CHECK_FAILS(write(ends[0], pages + PAGE, 1), EFAULT);
    send_byte(ends[1], 'p');
    CHECK(recv(ends[0], &byte, 1, MSG_PEEK) == 1);
    CHECK(read(ends[0], pages + PAGE - 1, 100) == 1 && pages[PAGE - 1] == 'p');
}

static void fill_and_drain(void) {
    static char chunk[50000];
    long sent = 0, received = 0;
    for (long bytes; (bytes = write(ends[0], chunk, sizeof chunk)) > 0;) {
        sent += bytes;
    }
    CHECK(errno == EAGAIN);
    for (long bytes; (bytes = read(ends[1], chunk, sizeof chunk)) > 0;) {
        received += bytes;
    }
    CHECK(errno == EAGAIN && received == sent);
}

static volatile int broken_pipes;

HANDLER(count_broken_pipe) {
    broken_pipes++;
}

int main(void) {
    char text[8];
    open_busy_pair();
    check_buffers();
    keep_busy();
    midpoint();
    fill_and_drain();

    open_busy_pair();
    handle(SIGPIPE, count_broken_pipe, 0);
    CHECK(close(ends[1]) == 0 && read(ends[0], text, sizeof text) == 0);
    CHECK_FAILS(send(ends[0], "x", 1, MSG_NOSIGNAL), EPIPE);
    CHECK(broken_pipes == 0);
    CHECK_FAILS(write(ends[0], "x", 1), EPIPE);
    CHECK(broken_pipes == 1);

    open_busy_pair();
    CHECK(dup2(create_file("file", "text"), ends[0]) == ends[0] && read(ends[0], text, sizeof text) == 4);
    CHECK(dup2(STDOUT_FILENO, ends[1]) == ends[1] && write(ends[1], "done\n", 5) == 5);
}
