// Computes in a loop where only the top of zmm20 tells two iterations apart.
#include "check.h"

#include "busy.h"

__attribute__((target("avx512f"))) static long loop(void) {
    static const long step[8] = {[7] = 1};
    long lanes[8];
    __asm__ volatile("vpxorq %%zmm20, %%zmm20, %%zmm20\n"
                     "1: vpaddq %2, %%zmm20, %%zmm20; cmpl $0, %1; je 1b\n"
                     "vmovdqu64 %%zmm20, %0"
                     : "=m"(lanes)
                     : "m"(stop), "m"(step)
                     : "xmm20");
    return lanes[7];
}

int main(void) {
    require(__builtin_cpu_supports("avx512f"), "AVX-512");
    CHECK(run_busy(loop) > 0);
}
