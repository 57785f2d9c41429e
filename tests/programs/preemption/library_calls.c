// Computes inside libc, formatting and sorting, with no system calls.
#include "check.h"

#include "busy.h"

static int compare(const void *left, const void *right) {
    return strcmp(left, right);
}

static long loop(void) {
    char words[32][24];
    do {
        for (int i = 0; i < 32; i++) {
            snprintf(words[i], sizeof words[i], "%.3f", (progress * 31 + i * 7919) % 1000 / 7.0);
        }
        qsort(words, 32, sizeof words[0], compare);
        CHECK(strcmp(words[0], words[31]) <= 0);
        progress++;
    } while (!stop);
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
