// Sees its own write, pwrite and writev in shared and untouched private mappings.
#include "check.h"

#include <sys/uio.h>

int main(void) {
    int fd = create_file("data", "......");
    char *shared = map_memory(PAGE, MAP_SHARED, fd), *private = map_memory(PAGE, MAP_PRIVATE, fd);
    CHECK(shared[0] == '.' && private[0] == '.');
    CHECK(write(fd, "ab", 2) == 2 && shared[1] == 'b');
    midpoint();
    CHECK(writev(fd, &(struct iovec){"cd", 2}, 1) == 2 && shared[3] == 'd');
    CHECK(pwrite(open("data", O_WRONLY), "ef", 2, 4) == 2);
    CHECK(strcmp(shared, "abcdef") == 0 && strcmp(private, "abcdef") == 0);
    puts(shared);
}
