// Runs rdtsc, cpuid and rdrand inside a library that it loads late.
// library: instructions.so from instructions.c
#include "check.h"

#include <cpuid.h>
#include <dlfcn.h>

int main(void) {
    void *library = dlopen("./instructions.so", RTLD_NOW);
    CHECK(library);
    long (*counter)(void) = dlsym(library, "read_counter");
    long (*random_number)(void) = dlsym(library, "read_random");
    unsigned (*processor)(void) = dlsym(library, "read_processor");
    long first = counter();
    midpoint();
    CHECK(counter() != first);
    printf("%ld %x\n", first, processor());
    unsigned a, b, c, d;
    __cpuid(1, a, b, c, d);
    if (c & bit_RDRND) {
        show("random", random_number());
    }
}
