// Blocks in open until another thread opens the other end of a FIFO.
#include "check.h"

static void *supply(UNUSED void *argument) {
    sleep_ms(2);
    midpoint();
    send_byte(open("fifo", O_WRONLY), 'f');
    return NULL;
}

int main(void) {
    CHECK(mkfifo("fifo", 0600) == 0);
    pthread_t thread = start_thread(supply, NULL);
    int fd = open("fifo", O_RDONLY);
    CHECK(receive_byte(fd) == 'f');
    join_thread(thread);
    show("descriptor", fd);
}
