// Writes to a mapped file before the child that inherited the mapping has had a chance to run.
#include "check.h"

int main(void) {
    int fd = create_file("data", "."), ends[2];
    CHECK(pipe(ends) == 0);
    for (char letter = 'a'; letter <= 'z'; letter++) {
        char *view = map_memory(PAGE, MAP_PRIVATE, fd);
        pid_t child = fork_child();
        if (child == 0) {
            receive_byte(ends[0]);
            _exit(view[0]);
        }
        CHECK(pwrite(fd, &letter, 1, 0) == 1);
        send_byte(ends[1], 0);
        CHECK(reap(child) == letter && munmap(view, PAGE) == 0);
        if (letter == 'm') {
            midpoint();
        }
    }
}
