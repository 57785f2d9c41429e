// For programs that place anonymous mappings side by side, and count them.
#pragma once

#include "check.h"

enum { READ_WRITE = PROT_READ | PROT_WRITE };

static inline int count_mappings(const char *start, long size) {
    char line[PATH_MAX + 100];
    unsigned long from, to;
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        CHECK(sscanf(line, "%lx-%lx", &from, &to) == 2);
        count += from < (unsigned long)start + size && to > (unsigned long)start;
    }
    fclose(maps);
    return count;
}

static inline char *map_at(char *address, long size, int protection, int flags) {
    char *memory = mmap(address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    CHECK(memory != MAP_FAILED && (!address || memory == address));
    return memory;
}

// With a page on each side, so that nothing else becomes a neighbour.
static inline char *reserve(long size) {
    return map_at(NULL, size + 2 * PAGE, PROT_NONE, 0) + PAGE;
}
