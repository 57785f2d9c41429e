// Keeps its only counter in the red zone, below the stack pointer.
#include "check.h"

#include "busy.h"

static long loop(void) {
    long count, canary;
    __asm__ volatile("movq $0, -8(%%rsp); movq $77, -128(%%rsp)\n"
                     "1: incq -8(%%rsp); cmpl $0, %2; je 1b\n"
                     "mov -8(%%rsp), %0; mov -128(%%rsp), %1"
                     : "=r"(count), "=r"(canary)
                     : "m"(stop)
                     : "memory");
    CHECK(canary == 77);
    return count;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
