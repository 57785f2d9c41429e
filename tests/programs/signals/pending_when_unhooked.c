// Keeps a blocked SIGTRAP pending while the agent leaves, as it does at a detach.
// unrecorded: its filter judges calls by their address
#include "check.h"

#include "sandbox.h"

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
    prepare_for_filters();
    INSTALL(BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer)),
            ANSWER(SECCOMP_RET_ALLOW));
    CHECK(deliveries == 0);
    mask_signal(SIG_UNBLOCK, SIGTRAP);
    CHECK(deliveries == 1);
}
