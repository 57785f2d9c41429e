// Writes code through one view of a memfd, and runs it through another.
#include "check.h"

int main(void) {
    int fd = memfd_create("code", 0);
    CHECK(ftruncate(fd, PAGE) == 0);
    char *writable = map_memory(PAGE, MAP_SHARED, fd);
    int (*run)(void) = mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_SHARED, fd, 0);
    CHECK(run != MAP_FAILED && close(fd) == 0);
    // mov $1, %eax; ret
    memcpy(writable, "\xb8\x01\0\0\0\xc3", 6);
    CHECK(run() == 1);
    midpoint();
    writable[1] = 2;
    CHECK(run() == 2);
    show("code", (long)run);
}
