// Gives every advice that must leave the content alone.
#include "check.h"

enum { POPULATE_READ = 22, POPULATE_WRITE = 23, COLLAPSE = 25 };

int main(void) {
    const int hints[] = {MADV_RANDOM,   MADV_SEQUENTIAL, MADV_NORMAL,      MADV_WILLNEED,   MADV_DONTFORK,
                         MADV_DOFORK,   MADV_MERGEABLE,  MADV_UNMERGEABLE, MADV_NOHUGEPAGE, MADV_HUGEPAGE,
                         MADV_DONTDUMP, MADV_DODUMP,     MADV_WIPEONFORK,  MADV_KEEPONFORK, MADV_COLD,
                         MADV_PAGEOUT,  POPULATE_READ,   POPULATE_WRITE,   COLLAPSE};
    char *memory = map_memory(4 * MIB, MAP_PRIVATE, -1);
    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++) {
        memory[2 * MIB] = i;
        printf("advice %d: %d\n", hints[i], madvise(memory, 4 * MIB, hints[i]));
        if (hints[i] == MADV_DONTDUMP) {
            midpoint();
        }
        CHECK(memory[2 * MIB] == (char)i);
    }
    CHECK_FAILS(madvise(memory, PAGE, 9999), EINVAL);
}
