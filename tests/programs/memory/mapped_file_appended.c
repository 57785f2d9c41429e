// Appends to a mapped file with pwrite, whose offset O_APPEND overrides.
#include "check.h"

int main(void) {
    static char padding[3 * PAGE + 1];
    int fd = open("log", O_RDWR | O_CREAT | O_APPEND, 0600);
    CHECK(write(fd, padding, sizeof padding) == sizeof padding);
    const volatile char *mapped = mmap(NULL, 4 * PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    midpoint();
    CHECK(pwrite(fd, "x", 1, 0) == 1);
    show("appended", mapped[sizeof padding]);
    CHECK(mapped[sizeof padding] == 'x');
}
