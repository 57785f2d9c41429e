// Reads the base of GS, which it has not set, in both ways.
// differs: in `mode: observe`, RDGSBASE has no trap and shows the agent's base
#include "check.h"

#include <asm/prctl.h>

int main(void) {
    unsigned long base = 1;
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == 0);
    CHECK_FAILS(syscall(SYS_arch_prctl, ARCH_SET_GS, -1L), EPERM);
    __asm__ volatile("wrgsbase %0" ::"r"(0L));
    midpoint();
    show("pid", getpid());
    __asm__ volatile("rdgsbase %0" : "=r"(base));
    show("base", base);
}
