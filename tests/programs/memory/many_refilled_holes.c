// Punches thousands of holes into one mapping and fills them again, and stays far from the limit on mappings.
// harmed when attached: on an overloaded machine the daemon answers too late, and mappings stay apart
// harmed when detached: the same
// harmed when killed: the same
#include "check.h"

enum { HOLES = 4000, STRIDE = 6 * PAGE };

static int count_mappings(void) {
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int next; (next = getc(maps)) != EOF;) {
        count += next == '\n';
    }
    fclose(maps);
    return count;
}

int main(void) {
    char *memory = map_memory(HOLES * STRIDE, MAP_PRIVATE, -1);
    memory[0] = 1;
    midpoint();
    int before = count_mappings();
    for (char *hole = memory + PAGE; hole < memory + HOLES * STRIDE; hole += STRIDE) {
        CHECK(munmap(hole, PAGE) == 0);
        CHECK(mmap(hole, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == hole);
        *hole = 1;
    }
    CHECK(count_mappings() < before + 2100);
    for (int tries = 0; count_mappings() > before + 10; tries++) {
        CHECK(tries < 200);
        sleep_ms(100);
    }
    puts("as many as before");
}
