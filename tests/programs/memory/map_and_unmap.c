// Punches a hole in a mapping, and maps fresh pages into it and over it.
#include "check.h"

int main(void) {
    char *memory = map_memory(4 * PAGE, MAP_PRIVATE, -1);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    memset(memory, 1, 4 * PAGE);
    CHECK(munmap(memory + PAGE, PAGE) == 0);
    CHECK(mmap(memory + PAGE, PAGE, PROT_READ, flags | MAP_FIXED_NOREPLACE, -1, 0) == memory + PAGE);
    midpoint();
    CHECK_FAILS(mmap(memory, PAGE, PROT_READ, flags | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
    CHECK(mmap(memory + 2 * PAGE, PAGE, PROT_READ, flags | MAP_FIXED, -1, 0) == memory + 2 * PAGE);
    midpoint();
    CHECK(memory[0] == 1 && memory[PAGE] == 0 && memory[2 * PAGE] == 0 && memory[3 * PAGE] == 1);
    show("address", (long)memory);
}
