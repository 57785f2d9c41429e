// Writes through a shared mapping, which changes the untouched pages of a private mapping of the same file.
#include "check.h"

int main(void) {
    int fd = create_file("data", "");
    CHECK(ftruncate(fd, 2 * PAGE) == 0);
    char *private = map_memory(2 * PAGE, MAP_PRIVATE, fd), *shared = map_memory(2 * PAGE, MAP_SHARED, fd);
    private[PAGE] = 'p';
    shared[0] = shared[PAGE] = 'a';
    midpoint();
    CHECK(private[0] == 'a' && private[PAGE] == 'p');
    shared[0] = 'b';
    CHECK(munmap(shared, 2 * PAGE) == 0);
    midpoint();
    CHECK(private[0] == 'b');
}
