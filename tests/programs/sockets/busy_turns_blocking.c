// Uses a non-blocking socket for a long time, until another process makes it block. Reads and writes must then wait.
#include "check.h"
#include <sys/socket.h>
#include <sys/uio.h>

enum { BUSY_ROUNDS = 700, LARGE_BYTES = 100000 };

static int ends[2];
static char large[LARGE_BYTES];

static void set_flags_in_child(int flags) {
    pid_t child = fork_child();
    if (child == 0) {
        _exit(fcntl(ends[0], F_SETFL, flags));
    }
    CHECK(reap(child) == 0);
}

static void exchange_bytes(int rounds) {
    for (int round = 0; round < rounds; round++) {
        CHECK(writev(ends[0], &(struct iovec){"v", 1}, 1) == 1 && receive_byte(ends[1]) == 'v');
        send_byte(ends[0], 'w');
        CHECK(receive_byte(ends[1]) == 'w');
        send_byte(ends[1], (char)round);
        CHECK(receive_byte(ends[0]) == (char)round);
    }
}

// The other thread is there already, since starting one would show the agent that the token is wanted.
static void with_partner(void *(*partner)(void *), void (*act)(void)) {
    int go[2];
    CHECK(pipe(go) == 0);
    pthread_t thread = start_thread(partner, go);
    set_flags_in_child(O_NONBLOCK);
    exchange_bytes(BUSY_ROUNDS);
    set_flags_in_child(0);
    exchange_bytes(BUSY_ROUNDS);
    send_byte(go[1], 'g');
    act();
    join_thread(thread);
}

static void await_start(const int *go) {
    CHECK(receive_byte(go[0]) == 'g');
    sleep_ms(20);
}

static void *send_late(void *go) {
    await_start(go);
    send_byte(ends[1], 'x');
    return NULL;
}

static void *drain_late(void *go) {
    static char copy[LARGE_BYTES];
    await_start(go);
    midpoint();
    CHECK(recv(ends[1], copy, sizeof copy, MSG_WAITALL) == sizeof copy && memcmp(copy, large, sizeof copy) == 0);
    return NULL;
}

static void read_byte(void) {
    CHECK(receive_byte(ends[0]) == 'x');
}

static void write_large(void) {
    CHECK(write(ends[0], large, sizeof large) == sizeof large);
}

static void write_large_vectors(void) {
    const struct iovec parts[] = {{large, 10}, {large + 10, 59990}, {NULL, 0}, {large + 60000, LARGE_BYTES - 60000}};
    CHECK(writev(ends[0], parts, 4) == sizeof large);
}

int main(void) {
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &(int){8192}, sizeof(int)) == 0);
    fill_random(large, sizeof large);
    with_partner(send_late, read_byte);
    with_partner(drain_late, write_large);
    with_partner(drain_late, write_large_vectors);
    show("sent", digest(large, sizeof large));
}
