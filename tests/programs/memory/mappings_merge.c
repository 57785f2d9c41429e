// Neighbouring mappings become one, although there are checkpoints between the calls that make them.
// harmed when killed: a mapping that is made while the recorder dies stays apart from its neighbour
#include "check.h"

enum { PIECE = 4 * PAGE, ROUNDS = 6, SIZE = ROUNDS * PIECE, READ_WRITE = PROT_READ | PROT_WRITE };
enum way { PLACED, POPULATED, UNPROTECTED, REFILLED, HEAP, WAYS };

static char *areas[WAYS];

static int count_mappings(const char *start) {
    char line[PATH_MAX + 100];
    unsigned long from, to;
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        CHECK(sscanf(line, "%lx-%lx", &from, &to) == 2);
        count += from < (unsigned long)start + SIZE && to > (unsigned long)start;
    }
    fclose(maps);
    return count;
}

static char *map_at(char *address, long size, int protection, int flags) {
    char *memory = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(memory != MAP_FAILED && (!address || memory == address));
    return memory;
}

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
        areas[way] = map_at(NULL, SIZE + 2 * PAGE, PROT_NONE, 0) + PAGE;
    }
    memset(map_at(areas[REFILLED], SIZE, READ_WRITE, MAP_FIXED), 9, SIZE);
    // From here on malloc has enough, and leaves the heap's end alone.
    count_mappings(NULL);
    areas[HEAP] = sbrk(0);
    for (int round = 0; round < ROUNDS; round++) {
        midpoint();
        for (enum way way = 0; way < WAYS; way++) {
            add_piece(way, round);
        }
    }
    for (enum way way = 0; way < WAYS; way++) {
        CHECK(count_mappings(areas[way]) <= 2);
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
        CHECK(count_mappings(areas[way]) == 1);
    }
    grow_each_as_one();
    puts("merged");
}
