// Computes in a loop where only an xmm register tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    long count;
    __asm__ volatile("pxor %%xmm5, %%xmm5; pcmpeqd %%xmm6, %%xmm6\n"
                     "1: psubq %%xmm6, %%xmm5; cmpl $0, %1; je 1b\n"
                     "movq %%xmm5, %0"
                     : "=r"(count)
                     : "m"(stop)
                     : "xmm5", "xmm6");
    return count;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
