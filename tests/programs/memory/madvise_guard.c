// Installs and removes guard regions, which fault without being mappings of their own.
#include "check.h"

enum { GUARD_INSTALL = 102, GUARD_REMOVE = 103 };

static volatile int faults;

HANDLER(lift) {
    faults++;
    CHECK(madvise((void *)((long)info->si_addr & -PAGE), PAGE, GUARD_REMOVE) == 0);
}

int main(void) {
    volatile char *memory = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    volatile char *file = map_memory(PAGE, MAP_PRIVATE, create_file("data", "from the file"));
    volatile char *shared = map_memory(PAGE, MAP_SHARED, create_file("shared", "?"));
    memory[0] = memory[PAGE] = file[0] = shared[0] = 1;
    handle(SIGSEGV, lift, 0);
    require(madvise((void *)memory, PAGE, GUARD_INSTALL) == 0, "a guard region");
    midpoint();
    bool guards_file = madvise((void *)file, PAGE, GUARD_INSTALL) == 0;
    bool guards_shared = madvise((void *)shared, PAGE, GUARD_INSTALL) == 0;
    midpoint();
    CHECK(memory[0] == 0 && memory[PAGE] == 1 && faults == 1);
    CHECK(file[0] == (guards_file ? 'f' : 1) && faults == 1 + guards_file);
    CHECK(shared[0] == 1 && faults == 1 + guards_file + guards_shared);
    show("faults", faults);
}
