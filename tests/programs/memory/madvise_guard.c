// Installs and removes a guard region, which faults without being a mapping of its own.
#include "check.h"

enum { GUARD_INSTALL = 102, GUARD_REMOVE = 103 };

static volatile char *memory;
static volatile int faults;

HANDLER(lift) {
    faults++;
    CHECK(madvise((void *)memory, PAGE, GUARD_REMOVE) == 0);
}

int main(void) {
    memory = map_memory(2 * PAGE, MAP_PRIVATE, -1);
    memory[0] = 1;
    handle(SIGSEGV, lift, 0);
    require(madvise((void *)memory, PAGE, GUARD_INSTALL) == 0, "a guard region");
    midpoint();
    CHECK(memory[0] == 0 && faults == 1);
    show("faults", faults);
}
