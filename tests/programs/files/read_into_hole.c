// Reads into a buffer whose second page is missing, and gets only the first.
#include "check.h"

int main(void) {
    char *buffer = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    int fd = create_file("data", "start");
    CHECK(ftruncate(fd, 2 * PAGE) == 0 && mprotect(buffer + PAGE, PAGE, PROT_NONE) == 0);
    midpoint();
    long count = read(fd, buffer, 2 * PAGE);
    CHECK(count == PAGE && lseek(fd, 0, SEEK_CUR) == PAGE);
    puts(buffer);
}
