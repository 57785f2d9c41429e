/* Giving up on the recording: the group runs free until the recorder starts it again with a checkpoint. */
#include "core/core.h"

RARE void declare_gap(struct group *group, enum gap_cause cause) {
    u32 state = LOAD(group->state);
    if (state == GROUP_RECORDING || state == GROUP_GATHERING) {
        STORE(group->gap_cause, cause);
        SWAP_IF(group->state, state, GROUP_GAP);
        call_waiters(group, EVERYONE);
        ring_doorbell();
    }
}
