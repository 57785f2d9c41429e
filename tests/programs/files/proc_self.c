// Finds its own stack in /proc/self/maps.
// differs: the agent has mappings
#include "check.h"

int main(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[PATH_MAX + 128];
    int found = 0, lines = 0;
    CHECK(maps);
    while (fgets(line, sizeof line, maps)) {
        uintptr_t start, end;
        CHECK(sscanf(line, "%lx-%lx", &start, &end) == 2);
        found += start <= (uintptr_t)line && (uintptr_t)line < end && strstr(line, "[stack]");
        if (++lines == 3) {
            midpoint();
        }
    }
    CHECK(found == 1);
    show("mappings", lines);
}
