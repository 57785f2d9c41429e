// Takes seeds, and counts how often none was ready.
#include "check.h"

#include <cpuid.h>

int main(void) {
    unsigned a, b, c, d;
    require(__get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_RDSEED), "RDSEED");
    for (int i = 0; i < 8; i++) {
        uint64_t seed;
        bool ready;
        __asm__ volatile("rdseed %0" : "=r"(seed), "=@ccc"(ready));
        CHECK(ready || seed == 0);
        printf("%d %lx\n", ready, seed);
        if (i == 4) {
            midpoint();
        }
    }
}
