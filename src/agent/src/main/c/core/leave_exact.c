/* Giving up exactness: the group runs free and is observed, until the recorder gathers it for a checkpoint. */
#include "core/core.h"

RARE void leave_exact(struct group *group, enum observe_reason reason) {
    enum { MOST_ATTEMPTS = 3 };
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        u32 state = LOAD(group->state);
        if (state != GROUP_EXACT && state != GROUP_GATHERING) {
            return;
        }
        STORE(group->left_exact_ns, kernel_monotonic_ns());
        STORE(group->reason, reason);
        if (SWAP_IF(group->state, state, GROUP_OBSERVED)) {
            call_waiters(group, EVERYONE);
            return ring_doorbell();
        }
    }
}
