// Keeps a blocked SIGTRAP pending while the agent leaves, as it does at a detach.
// unrecorded: it takes GS from the agent
#include "check.h"

#include <asm/prctl.h>

static volatile int deliveries;

HANDLER(count) {
    CHECK(info->si_code == SI_TKILL);
    deliveries++;
}

int main(void) {
    handle(SIGTRAP, count, 0);
    mask_signal(SIG_BLOCK, SIGTRAP);
    raise(SIGTRAP);
    midpoint();
    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &deliveries) == 0 && deliveries == 0);
    mask_signal(SIG_UNBLOCK, SIGTRAP);
    CHECK(deliveries == 1);
}
