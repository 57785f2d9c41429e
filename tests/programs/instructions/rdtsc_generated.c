// Reads the time-stamp counter from generated code.
#include "check.h"

int main(void) {
    // rdtsc; shl $32, %rdx; or %rdx, %rax; ret
    static const unsigned char code[] = {0x0f, 0x31, 0x48, 0xc1, 0xe2, 0x20, 0x48, 0x09, 0xd0, 0xc3};
    long (*counter)(void) = map_code(code, sizeof code);
    long first = counter();
    midpoint();
    show("time", clock_ns(CLOCK_MONOTONIC));
    long second = counter();
    CHECK(second != first);
    printf("%ld %ld\n", first, second);
}
