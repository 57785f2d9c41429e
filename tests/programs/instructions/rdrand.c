// Takes random numbers of three widths, keeping the rest of the register for the narrowest.
#include "check.h"

#include <cpuid.h>

int main(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    require(c & bit_RDRND, "RDRAND");
    uint64_t wide, middle = UINT64_MAX, narrow = UINT64_MAX;
    __asm__ volatile("1: rdrand %%r11; jnc 1b; mov %%r11, %0" : "=r"(wide)::"r11");
    midpoint();
    __asm__ volatile("1: rdrand %k0; jnc 1b" : "+r"(middle));
    __asm__ volatile("1: rdrand %w0; jnc 1b" : "+r"(narrow));
    CHECK(middle >> 32 == 0 && narrow >> 16 == UINT64_MAX >> 16);
    printf("%lx %lx %lx\n", wide, middle, narrow);
}
