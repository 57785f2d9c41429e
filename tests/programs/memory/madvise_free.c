// Reads pages after MADV_FREE, when they may hold either the old bytes or zeros.
// differs unless observed: freed pages are dropped at once
#include "check.h"

int main(void) {
    volatile char *memory = map_memory(3 * PAGE, MAP_PRIVATE, -1);
    memory[0] = memory[PAGE] = memory[2 * PAGE] = 7;
    CHECK(madvise((void *)memory, 3 * PAGE, MADV_FREE) == 0);
    show("at once", memory[0]);
    memory[PAGE] = 8;
    midpoint();
    show("page out", madvise((void *)memory, 3 * PAGE, MADV_PAGEOUT));
    char later = memory[2 * PAGE];
    CHECK((later == 0 || later == 7) && memory[PAGE] == 8);
    show("later", later);
}
