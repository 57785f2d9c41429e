// Moves several mappings in one call, which Linux allows from 6.17 unless they have a userfaultfd.
#include "check.h"

static bool moves_both(bool has_checkpoint) {
    char *from = map_memory(2 * PAGE, MAP_PRIVATE, -1), *to = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    from[0] = 1;
    from[PAGE] = 2;
    CHECK(mprotect(from, PAGE, PROT_READ) == 0);
    if (has_checkpoint) {
        midpoint();
    }
    return mremap(from, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to && to[0] == 1 && to[PAGE] == 2;
}

int main(void) {
    require(moves_both(false), "a move of several mappings");
    CHECK(moves_both(true));
    puts("moved");
}
