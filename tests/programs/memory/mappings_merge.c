// Neighbouring mappings become one, although there are checkpoints between the calls that make them.
// harmed when killed: a mapping that is made while the recorder dies stays apart from its neighbour
#include "mappings.h"

enum { PIECE = 4 * PAGE, ROUNDS = 6, SIZE = ROUNDS * PIECE };
enum way { PLACED, POPULATED, UNPROTECTED, REFILLED, HEAP, WAYS };

static char *areas[WAYS];

static void add_piece(enum way way, int round) {
    char *piece = areas[way] + round * PIECE;
    if (way == UNPROTECTED) {
        CHECK(mprotect(piece, PIECE, READ_WRITE) == 0);
    } else if (way == HEAP) {
        CHECK(sbrk(PIECE) == piece);
    } else if (way == PLACED) {
        map_at(piece, PIECE, READ_WRITE, MAP_FIXED);
    } else {
        CHECK(munmap(piece, PIECE) == 0);
        map_at(piece, PIECE, READ_WRITE, way == POPULATED ? MAP_POPULATE : 0);
    }
    memset(piece, 1 + round, PIECE);
}

static void grow_each_as_one(void) {
    for (enum way way = 0; way < HEAP; way++) {
        char *moved = mremap(areas[way], SIZE, 2 * SIZE, MREMAP_MAYMOVE);
        CHECK(moved != MAP_FAILED && moved[0] == 1 && moved[SIZE - 1] == ROUNDS && moved[SIZE] == 0);
    }
}

int main(void) {
    for (enum way way = 0; way < HEAP; way++) {
        areas[way] = reserve(SIZE);
    }
    memset(map_at(areas[REFILLED], SIZE, READ_WRITE, MAP_FIXED), 9, SIZE);
    // From here on malloc has enough, and leaves the heap's end alone.
    count_mappings(NULL, 0);
    areas[HEAP] = sbrk(0);
    for (int round = 0; round < ROUNDS; round++) {
        midpoint();
        for (enum way way = 0; way < WAYS; way++) {
            add_piece(way, round);
        }
    }
    for (enum way way = 0; way < WAYS; way++) {
        CHECK(count_mappings(areas[way], SIZE) <= 2);
    }
    // There is no room to grow in place, which the kernel says only of one whole mapping.
    char *early = mremap(areas[PLACED], SIZE, SIZE + 2 * PAGE, 0);
    CHECK(early == MAP_FAILED && errno == ENOMEM);
    pid_t child = fork_child();
    if (child == 0) {
        grow_each_as_one();
        return 0;
    }
    CHECK(reap(child) == 0);
    midpoint();
    for (enum way way = 0; way < WAYS; way++) {
        CHECK(count_mappings(areas[way], SIZE) == 1);
    }
    grow_each_as_one();
    puts("merged");
}
