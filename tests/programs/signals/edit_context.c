// Steps over an illegal instruction, and changes a register and the mask, from a SIGILL handler.
#include "check.h"

HANDLER(emulate) {
    CHECK(info->si_addr == (void *)SAVED_REGISTER(REG_RIP));
    midpoint();
    SAVED_REGISTER(REG_RIP) += 2;
    SAVED_REGISTER(REG_RAX) += getpid();
    sigaddset(&((ucontext_t *)context)->uc_sigmask, SIGUSR2);
}

int main(void) {
    handle(SIGILL, emulate, 0);
    long value = 1;
    __asm__ volatile("ud2" : "+a"(value));
    CHECK(value == getpid() + 1 && is_blocked(SIGUSR2));
    show("value", value);
}
