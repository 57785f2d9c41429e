// Receives megabytes in one call with MSG_WAITALL, while another thread sends them.
#include "check.h"

#include <sys/socket.h>

#define SIZE (2 * MIB)
static char sent[SIZE], received[SIZE];
static int pair[2];

static void *supply(UNUSED void *argument) {
    CHECK(send(pair[0], sent, SIZE / 2, 0) == SIZE / 2);
    midpoint();
    CHECK(send(pair[0], sent + SIZE / 2, SIZE / 2, 0) == SIZE / 2);
    return NULL;
}

int main(void) {
    fill_random(sent, SIZE);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    pthread_t thread = start_thread(supply, NULL);
    CHECK(recv(pair[1], received, SIZE, MSG_WAITALL) == SIZE && memcmp(sent, received, SIZE) == 0);
    join_thread(thread);
    show("tail", digest(received + SIZE - PAGE, PAGE));
}
