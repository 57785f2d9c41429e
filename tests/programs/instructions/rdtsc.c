// Reads the time-stamp counter.
#include "check.h"

#include <x86intrin.h>

int main(void) {
    uint64_t first = __rdtsc(), sum = 0;
    for (int i = 0; i < 200; i++) {
        sum += __rdtsc();
        if (i == 100) {
            midpoint();
        }
    }
    CHECK(__rdtsc() != first);
    printf("%lu %lu\n", first, sum);
}
