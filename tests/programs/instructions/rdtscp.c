// Reads the time-stamp counter together with the processor's number.
#include "check.h"

#include <cpuid.h>
#include <x86intrin.h>

int main(void) {
    unsigned a, b, c, d, processor = UINT_MAX;
    __cpuid(0x80000001, a, b, c, d);
    require(d & 1 << 27, "RDTSCP");
    uint64_t first = __rdtscp(&processor);
    midpoint();
    CHECK(__rdtscp(&processor) != first && processor != UINT_MAX);
    printf("%lu on %u\n", first, processor);
}
