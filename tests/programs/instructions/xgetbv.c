// Reads which register state is enabled, and which is in use.
// differs unless observed: some components are hidden, and the others count as in use
#include "check.h"

#include <cpuid.h>

int main(void) {
    unsigned a, b, c, d, low, high;
    __cpuid(1, a, b, c, d);
    require(c & bit_OSXSAVE, "XGETBV");
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    CHECK((low & 3) == 3);
    show("enabled", low);
    midpoint();
    __cpuid_count(13, 1, a, b, c, d);
    if (a & 4) {
        __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(1));
        show("in use", low);
    }
}
