// Writes a file through a shared mapping, and reads it with a call.
#include "check.h"

int main(void) {
    int fd = create_file("data", "before");
    char *memory = map_memory(PAGE, MAP_SHARED, fd);
    memory[0] = 'B';
    midpoint();
    memory[1] = 'E';
    CHECK(msync(memory, PAGE, MS_SYNC) == 0 && receive_byte(fd) == 'B' && receive_byte(fd) == 'E');
    puts(memory);
}
