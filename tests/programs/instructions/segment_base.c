// Points GS at its own data, and reads through it after calls.
// unrecorded: it takes GS from the agent
#include "check.h"

#include <asm/prctl.h>

int main(void) {
    static long data;
    unsigned long base = 0;
    long seen;
    data = getpid();
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &data) == 0);
    midpoint();
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && base == (uintptr_t)&data);
    __asm__ volatile("mov %%gs:0, %0" : "=r"(seen)::"memory");
    CHECK(seen == data);
    show("seen", seen);
}
