// Writes, seeks and reads, and leaves the rest of a buffer alone after a short read.
#include "check.h"

int main(void) {
    char text[] = "............";
    int fd = create_file("data", "hello");
    CHECK(lseek(fd, 0, SEEK_END) == 5 && write(fd, " you", 4) == 4);
    midpoint();
    CHECK(pread(fd, text, 12, 0) == 9 && strcmp(text, "hello you...") == 0);
    CHECK(read(fd, text, 12) == 0 && close(fd) == 0);
    CHECK_FAILS(read(fd, text, 1), EBADF);
    puts(text);
}
