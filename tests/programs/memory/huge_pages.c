// Writes to huge pages between checkpoints, and keeps them. An argument gives their size in MiB.
#include "check.h"

enum { HUGE = 2 * MIB, COLLAPSE = 25 };

static long huge_bytes_at(const char *memory, long size) {
    char line[PATH_MAX + 100];
    unsigned long from = 0, first, last;
    long total = 0, kibibytes;
    FILE *maps = fopen("/proc/self/smaps", "r");
    while (fgets(line, sizeof line, maps)) {
        from = sscanf(line, "%lx-%lx ", &first, &last) == 2 ? first : from;
        if (sscanf(line, "AnonHugePages: %ld", &kibibytes) == 1 && from - (unsigned long)memory < (unsigned long)size) {
            total += kibibytes << 10;
        }
    }
    fclose(maps);
    return total;
}

static char *map_aligned(long size) {
    char *memory = map_memory(size + HUGE, MAP_PRIVATE, -1);
    return memory + (-(long)memory & (HUGE - 1));
}

static void await_all_huge(const char *memory, long size) {
    for (int tries = 0; huge_bytes_at(memory, size) < size; tries++) {
        CHECK(tries < 1000);
        sleep_ms(20);
    }
}

static void collapse_by_hand(void) {
    char *first = memset(map_aligned(HUGE), 1, HUGE), *second = memset(map_aligned(HUGE), 2, HUGE);
    bool can_collapse = madvise(first, HUGE, COLLAPSE) == 0;
    midpoint();
    // Write tracking would cause EINVAL. The kernel may also find a page busy, or no huge one free.
    CHECK(!can_collapse || madvise(second, HUGE, COLLAPSE) == 0 || errno == EAGAIN || errno == ENOMEM);
}

int main(int count, char **arguments) {
    long size = (count > 1 ? atol(arguments[1]) : 8) * MIB;
    char *memory = map_aligned(size);
    require(madvise(memory, size, MADV_HUGEPAGE) == 0 && huge_bytes_at(memset(memory, 1, size), size) == size,
            "a transparent huge page");
    // The last rounds write to pages that have stayed the same through a checkpoint or two.
    for (int round = 0; round < 5; round++) {
        midpoint();
        for (long at = 0; round != 2 && round != 3 && at < size; at += HUGE) {
            fill_random(memory + at + round * PAGE, 8);
        }
        await_all_huge(memory, size);
    }
    collapse_by_hand();
    show("content", digest(memory + size - HUGE, 8 * PAGE));
}
