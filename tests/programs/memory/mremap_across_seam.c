// mremap takes what would be one mapping without write tracking, and still refuses mappings that differ.
// harmed when detached: two mappings that became alike while one was tracked stay apart
// harmed when killed: with no recorder to compare them, adjacent mappings that differ pass for one
#include "mappings.h"

enum { HALF = 4 * PAGE, SIZE = 2 * HALF };
enum move { IN_PLACE, ANYWHERE, TO_ADDRESS, MOVES };
enum difference { PROTECTION, ADVICE, HOLE, DIFFERENCES };

static char *map_pair(void) {
    return map_at(reserve(2 * SIZE), SIZE, READ_WRITE, MAP_FIXED);
}

static void grow(char *pair, enum move move) {
    char *target = move == TO_ADDRESS ? reserve(2 * SIZE) : pair;
    CHECK(move != IN_PLACE || munmap(pair + SIZE, SIZE) == 0);
    const int flags[] = {0, MREMAP_MAYMOVE, MREMAP_MAYMOVE | MREMAP_FIXED};
    char *grown = mremap(pair, SIZE, 2 * SIZE, flags[move], target);
    CHECK(grown != MAP_FAILED && (grown == target) == (move != ANYWHERE));
    CHECK(grown[0] == 1 && grown[SIZE - 1] == 2 && grown[2 * SIZE - 1]++ == 0);
}

static void make_differ(char *half, enum difference difference) {
    CHECK((difference == PROTECTION ? mprotect(half, PAGE, PROT_READ)
           : difference == ADVICE   ? madvise(half, HALF, MADV_DONTDUMP)
                                    : munmap(half, PAGE)) == 0);
}

int main(void) {
    char *alike[MOVES], *unlike[DIFFERENCES];
    for (enum move move = 0; move < MOVES; move++) {
        alike[move] = map_pair();
        require(mlock2(alike[move] + HALF, HALF, MLOCK_ONFAULT) == 0, "locking memory");
        alike[move][0] = 1;
    }
    for (enum difference difference = 0; difference < DIFFERENCES; difference++) {
        unlike[difference] = memset(map_pair(), 1, SIZE);
    }
    midpoint();
    for (enum move move = 0; move < MOVES; move++) {
        CHECK(munlock(alike[move] + HALF, HALF) == 0);
        alike[move][SIZE - 1] = 2;
        grow(alike[move], move);
    }
    for (enum difference difference = 0; difference < DIFFERENCES; difference++) {
        make_differ(unlike[difference] + HALF, difference);
        CHECK_FAILS(mremap(unlike[difference], SIZE, 2 * SIZE, MREMAP_MAYMOVE), EFAULT);
    }
}
