// Crashes on a mapped page that truncation took away.
// exit: 135
#include "check.h"

int main(void) {
    int fd = create_file("data", "gone");
    volatile char *memory = map_memory(PAGE, MAP_SHARED, fd);
    show("before", memory[0]);
    midpoint();
    CHECK(ftruncate(fd, 0) == 0);
    show("after", memory[0]);
}
