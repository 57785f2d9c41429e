// Grows, moves and shrinks a mapping, which keeps its content.
#include "check.h"

int main(void) {
    char *memory = map_memory(2 * PAGE, MAP_PRIVATE, -1), *target = map_memory(8 * PAGE, MAP_PRIVATE, -1);
    fill_random(memory, 2 * PAGE);
    long before = digest(memory, 2 * PAGE);
    memset(target, 1, 8 * PAGE);
    midpoint();
    memory = mremap(memory, 2 * PAGE, MIB, MREMAP_MAYMOVE);
    CHECK(memory != MAP_FAILED && memory[MIB - 1] == 0);
    CHECK(mremap(memory, MIB, 8 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
    midpoint();
    CHECK(target[3 * PAGE] == 0 && mremap(target, 8 * PAGE, 2 * PAGE, 0) == target &&
          digest(target, 2 * PAGE) == before);
    printf("%p %lx\n", memory, before);
}
