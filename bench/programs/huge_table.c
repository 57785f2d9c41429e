// Looks up random words of a table in transparent huge pages, and changes one in so many. Prints what stayed huge.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE = 2 << 20 };

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("Usage: huge_table MEBIBYTES MILLION-LOOKUPS LOOKUPS-PER-WRITE\n", stderr);
        return 2;
    }
    uint64_t bytes = strtoul(arguments[1], NULL, 10) << 20, per_write = strtoul(arguments[3], NULL, 10), state = 1;
    uint64_t *table = aligned_alloc(HUGE, bytes), words = bytes / sizeof *table, until_write = per_write;
    if (!table || madvise(table, bytes, MADV_HUGEPAGE) != 0) {
        perror("huge_table");
        return 1;
    }
    memset(table, 1, bytes);
    for (long million = atol(arguments[2]); million > 0; million--) {
        for (int i = 0; i < 1000000; i++) {
            uint64_t *word = &table[(unsigned __int128)state * words >> 64];
            state = (state + *word) * 6364136223846793005 + 1442695040888963407;
            if (--until_write == 0) {
                until_write = per_write;
                *word += 2;
            }
            // As a service makes calls.
            if (i % 10000 == 0) {
                madvise(table, 0, MADV_NORMAL);
            }
        }
    }
    char line[256];
    for (FILE *sizes = fopen("/proc/self/smaps_rollup", "r"); sizes && fgets(line, sizeof line, sizes);) {
        if (strstr(line, "AnonHugePages")) {
            fputs(line, stdout);
        }
    }
}
