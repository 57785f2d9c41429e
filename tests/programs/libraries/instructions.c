// A library with instructions that read the outside world.

#include <cpuid.h>
#include <x86intrin.h>

unsigned long long read_counter(void) {
    return __rdtsc();
}

unsigned read_processor(void) {
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    return b;
}

__attribute__((target("rdrnd"))) unsigned long long read_random(void) {
    unsigned long long value;
    while (!_rdrand64_step(&value)) {
    }
    return value;
}
