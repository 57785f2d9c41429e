// Drops pages, which then read as zeros or as the file again.
#include "check.h"

int main(void) {
    char *anonymous = map_memory(2 * PAGE, MAP_PRIVATE, -1),
         *file = map_memory(PAGE, MAP_PRIVATE, create_file("data", "file"));
    anonymous[0] = anonymous[PAGE] = file[0] = 'x';
    midpoint();
    CHECK(madvise(anonymous, PAGE, MADV_DONTNEED) == 0 && madvise(file, PAGE, MADV_DONTNEED) == 0);
    midpoint();
    CHECK(anonymous[0] == 0 && anonymous[PAGE] == 'x' && file[0] == 'f');
    puts(file);
}
