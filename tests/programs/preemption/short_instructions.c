// Runs a loop in which no instruction is longer than two bytes.
#include "check.h"

#include "busy.h"

static long loop(void) {
    unsigned count = 0;
    __asm__ volatile("1: inc %%ecx; mov (%%rdx), %%eax; test %%eax, %%eax; je 1b"
                     : "+c"(count)
                     : "d"(&stop)
                     : "rax", "memory");
    return count;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
