// Computes in a loop where only one word of memory tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    __asm__ volatile("1: incq %0; cmpl $0, %1; je 1b" : "+m"(progress) : "m"(stop));
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
