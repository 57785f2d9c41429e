// Keeps a ymm register across a handler that clears them all.
#include "check.h"

HANDLER(clobber) {
    __asm__ volatile("vzeroall" ::: "xmm9");
    midpoint();
}

int main(void) {
    long before[4], after[4], result = SYS_kill, self = getpid();
    require(__builtin_cpu_supports("avx"), "AVX");
    fill_random(before, sizeof before);
    handle(SIGUSR1, clobber, 0);
    __asm__ volatile("vmovdqu %2, %%ymm9; syscall; vmovdqu %%ymm9, %1; vzeroupper"
                     : "+a"(result), "=m"(after)
                     : "m"(before), "D"(self), "S"((long)SIGUSR1)
                     : "rcx", "r11", "xmm9", "memory");
    CHECK(result == 0 && memcmp(before, after, sizeof before) == 0);
    show("vector", digest(after, sizeof after));
}
