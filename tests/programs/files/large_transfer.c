// Writes and reads megabytes in single calls.
#include "check.h"

#define SIZE (6 * MIB + 123)
static char original[SIZE], copy[SIZE];

int main(void) {
    int fd = create_file("data", "");
    fill_random(original, SIZE);
    CHECK(pwrite(fd, original, SIZE, 0) == SIZE);
    midpoint();
    CHECK(read(fd, copy, SIZE) == SIZE && memcmp(original, copy, SIZE) == 0);
    show("tail", digest(copy + SIZE - PAGE, PAGE));
}
