// Reads the vendor, and a leaf that differs between processors.
// differs unless observed: some features are hidden
#include "check.h"

#include <cpuid.h>

int main(void) {
    unsigned a, b, c, d, vendor[4] = {0};
    __cpuid(0, a, vendor[0], vendor[2], vendor[1]);
    CHECK(a >= 1);
    puts((char *)vendor);
    for (int i = 0; i < 4; i++) {
        __cpuid(1, a, b, c, d);
        CHECK(d & bit_SSE2);
        printf("%x %x %x %x\n", a, b, c, d);
        if (i == 1) {
            midpoint();
        }
        sleep_ms(1);
    }
}
