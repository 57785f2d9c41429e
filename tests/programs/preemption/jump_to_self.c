// Leaves a loop of one instruction by editing the context in a timer's handler.
#include "check.h"

extern const char forever[];

HANDLER(release) {
    if (SAVED_REGISTER(REG_RIP) == (greg_t)forever) {
        midpoint();
        SAVED_REGISTER(REG_RIP) += 2;
    }
}

int main(void) {
    handle(SIGALRM, release, 0);
    alarm_every_ms(4);
    __asm__ volatile("forever: jmp forever");
    alarm_every_ms(0);
    show("released", clock_ns(CLOCK_MONOTONIC));
}
