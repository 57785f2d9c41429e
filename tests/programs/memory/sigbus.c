// Handles the SIGBUS from a page past the end of a mapped file by extending the file.
#include "check.h"

static int fd;
static volatile int faults;

HANDLER(extend) {
    CHECK(info->si_code == BUS_ADRERR);
    faults++;
    midpoint();
    CHECK(pwrite(fd, "n", 1, PAGE) == 1);
}

int main(void) {
    fd = create_file("data", "short");
    volatile char *memory = map_memory(2 * PAGE, MAP_SHARED, fd);
    handle(SIGBUS, extend, 0);
    CHECK(memory[PAGE] == 'n' && faults == 1);
    show("faults", faults);
}
