// Goes on, with its other thread, after execs that fail.
#include "check.h"

static int gate[2];

static void *block(UNUSED void *argument) {
    return (void *)(long)receive_byte(gate[0]);
}

int main(void) {
    CHECK(pipe(gate) == 0);
    pthread_t thread = start_thread(block, NULL);
    int fd = create_file("junk", "no program");
    CHECK_FAILS(execl("./missing", "missing", NULL), ENOENT);
    CHECK(fchmod(fd, 0755) == 0 && close(fd) == 0);
    CHECK_FAILS(execl("./junk", "junk", NULL), ENOEXEC);
    midpoint();
    send_byte(gate[1], 5);
    CHECK(join_thread(thread) == (void *)5);
    show("time", clock_ns(CLOCK_REALTIME));
}
