// The two versions are of one size, and have their calls and their clock read in different places.
#include <x86intrin.h>

static inline __attribute__((always_inline)) long call(long number) {
    __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
    return number;
}

long work(long *time) {
    enum { GETPID = 39, GETPPID = 110 };
    long sum = 0;
    *time = VERSION == 2 ? (long)__rdtsc() : 0;
    for (int round = 0; round < 150; round++) {
        sum += call(VERSION == 1 ? GETPID : GETPPID);
    }
    return sum / 150;
}
