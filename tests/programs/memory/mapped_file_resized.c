// Sees ftruncate clear the end of a mapped file, and make new pages usable.
#include "check.h"

int main(void) {
    int fd = create_file("data", "abcdef");
    char *memory = map_memory(3 * PAGE, MAP_SHARED, fd);
    CHECK(memory[4] == 'e');
    midpoint();
    CHECK(ftruncate(fd, 3) == 0 && memory[4] == 0);
    CHECK(ftruncate(fd, 3 * PAGE) == 0);
    memory[2 * PAGE] = 'z';
    midpoint();
    CHECK(lseek(fd, 2 * PAGE, SEEK_SET) > 0 && receive_byte(fd) == 'z');
    puts(memory);
}
