// Saves vector state to memory, and restores it after calls.
#include "check.h"

#include <cpuid.h>

static _Alignas(64) char area[4096];

int main(void) {
    unsigned a, b, c, d;
    long value = getpid(), restored;
    __cpuid(1, a, b, c, d);
    require(c & bit_OSXSAVE, "XSAVE");
    __asm__ volatile("movq %1, %%xmm7; xsave %0" : "+m"(area) : "r"(value), "a"(7), "d"(0) : "xmm7");
    midpoint();
    __asm__ volatile("pxor %%xmm7, %%xmm7; xrstor %1; movq %%xmm7, %0"
                     : "=r"(restored)
                     : "m"(area), "a"(7), "d"(0)
                     : "xmm7");
    CHECK(restored == value);
    show("restored", restored);
}
