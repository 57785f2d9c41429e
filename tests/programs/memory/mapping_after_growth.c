// A new mapping merges with one that has grown in place since the last checkpoint.
// harmed when killed: a mapping that is made while the recorder dies stays apart from its neighbour
#include "mappings.h"

enum { PIECE = 4 * PAGE };

int main(void) {
    char *area = reserve(3 * PIECE);
    memset(map_at(area, PIECE, READ_WRITE, MAP_FIXED), 1, PIECE);
    midpoint();
    CHECK(munmap(area + PIECE, PIECE) == 0 && mremap(area, PIECE, 2 * PIECE, 0) == area);
    memset(map_at(area + 2 * PIECE, PIECE, READ_WRITE, MAP_FIXED), 3, PIECE);
    char *moved = mremap(area, 3 * PIECE, 4 * PIECE, MREMAP_MAYMOVE);
    CHECK(moved != MAP_FAILED && moved[0] == 1 && moved[PIECE] == 0 && moved[2 * PIECE] == 3);
    CHECK(count_mappings(moved, 3 * PIECE) == 1);
}
