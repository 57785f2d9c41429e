// Computes in a loop where only a general register tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    long count = 0;
    __asm__ volatile("1: inc %0; cmpl $0, %1; je 1b" : "+r"(count) : "m"(stop));
    return count;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
