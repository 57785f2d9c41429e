// Begins to share a file's pages with a child only after the fork.
#include "check.h"

int main(void) {
    int fd = create_file("data", "-"), ready[2];
    CHECK(pipe(ready) == 0);
    pid_t child = fork_child();
    volatile char *shared = map_memory(PAGE, MAP_SHARED, fd);
    if (child == 0) {
        send_byte(ready[1], 1);
        while (shared[0] != 'p') {
            usleep(200);
        }
        shared[0] = 'c';
        _exit(0);
    }
    receive_byte(ready[0]);
    midpoint();
    shared[0] = 'p';
    long looks = 0;
    for (; shared[0] != 'c'; looks++) {
        usleep(200);
    }
    CHECK(reap(child) == 0);
    show("looks", looks);
}
