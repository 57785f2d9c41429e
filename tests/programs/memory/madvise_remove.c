// Frees the backing store of shared memory.
#include "check.h"

int main(void) {
    char *memory = map_memory(2 * PAGE, MAP_SHARED, -1);
    memory[0] = memory[PAGE] = 1;
    CHECK(madvise(memory, PAGE, MADV_DONTNEED) == 0 && memory[0] == 1);
    midpoint();
    CHECK(madvise(memory, PAGE, MADV_REMOVE) == 0);
    midpoint();
    CHECK(memory[0] == 0 && memory[PAGE] == 1);
    show("address", (long)memory);
}
