// Handles its own breakpoint instructions.
#include "check.h"

static volatile int traps;

HANDLER(count) {
    CHECK(((unsigned char *)SAVED_REGISTER(REG_RIP))[-1] == 0xcc);
    if (++traps == 2) {
        midpoint();
    }
}

int main(void) {
    handle(SIGTRAP, count, 0);
    for (int i = 0; i < 3; i++) {
        __asm__ volatile("int3");
    }
    CHECK(traps == 3);
    show("traps", traps);
}
