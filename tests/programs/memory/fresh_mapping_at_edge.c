// A mapping stays whole although it has no pages at a checkpoint, in a place where write tracking has given up an edge.
#include "mappings.h"

enum { SIZE = 8 * PAGE };

int main(void) {
    char *area = reserve(2 * SIZE);
    memset(map_at(area, SIZE, READ_WRITE, MAP_FIXED), 1, SIZE);
    midpoint();
    map_at(area + SIZE, PAGE, READ_WRITE, MAP_FIXED);
    CHECK(munmap(area, SIZE + PAGE) == 0);
    map_at(area, SIZE, READ_WRITE, MAP_FIXED);
    // A fork has the edges tracked again.
    pid_t child = fork_child();
    if (child == 0) {
        return 0;
    }
    CHECK(reap(child) == 0);
    map_at(area + SIZE, PAGE, PROT_READ, MAP_FIXED);
    area[0] = area[SIZE - 1] = 2;
    midpoint();
    int parts = count_mappings(area, SIZE);
    char *moved = mremap(area, SIZE, 2 * SIZE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved[0] == 2 && moved[SIZE - 1] == 2);
    CHECK(parts <= 2 && count_mappings(moved, SIZE) == 1);
}
