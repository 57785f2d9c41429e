// Computes in a loop where only the upper half of a ymm register tells two iterations apart.
#include "check.h"

#include "busy.h"

static long loop(void) {
    static const long step[4] = {0, 0, 0, 1};
    long lanes[4];
    __asm__ volatile("vpxor %%ymm5, %%ymm5, %%ymm5\n"
                     "1: vpaddq %2, %%ymm5, %%ymm5; cmpl $0, %1; je 1b\n"
                     "vmovdqu %%ymm5, %0; vzeroupper"
                     : "=m"(lanes)
                     : "m"(stop), "m"(step)
                     : "xmm5");
    CHECK(lanes[0] == 0 && lanes[1] == 0);
    return lanes[3];
}

int main(void) {
    require(__builtin_cpu_supports("avx2"), "AVX2");
    CHECK(run_busy(loop) > 0);
}
