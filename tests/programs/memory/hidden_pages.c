// Keeps data in pages that it cannot read for a while.
#include "check.h"

int main(void) {
    char *memory = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    fill_random(memory, 2 * PAGE);
    long before = digest(memory, 2 * PAGE);
    CHECK(mprotect(memory, 2 * PAGE, PROT_NONE) == 0);
    midpoint();
    CHECK(mprotect(memory, 2 * PAGE, PROT_READ) == 0 && digest(memory, 2 * PAGE) == before);
    show("content", before);
}
