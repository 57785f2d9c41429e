// Changes a private mapping of a file that it has deleted, without changing the file.
#include "check.h"

int main(void) {
    int fd = create_file("data", "first");
    CHECK(pwrite(fd, "second", 6, PAGE) == 6);
    char *memory = map_memory(2 * PAGE, MAP_PRIVATE, fd);
    memory[0] = 'F';
    CHECK(unlink("data") == 0 && receive_byte(fd) == 'f' && close(fd) == 0);
    midpoint();
    CHECK(strcmp(memory, "First") == 0 && strcmp(memory + PAGE, "second") == 0);
    printf("%s %s\n", memory, memory + PAGE);
}
