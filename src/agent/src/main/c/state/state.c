/* The variables that all of the agent shares. */
#include "state/state.h"

struct agent_data agent_data __attribute__((section(".exported"))) = {.version = AGENT_VERSION};
struct process unlisted_process;
struct group unlisted_group = {.state = GROUP_OBSERVED};
