// Usage: force-switch PID
// Ends the exactness of a recorded process's group, by the write with which any of its threads can end it.
// The status is 1 if the group was not exact.
#include "abi/private.h"
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static int memory;

static bool get(u64 address, u32 *word) {
    return pread(memory, word, sizeof *word, (off_t)address) == sizeof *word;
}

static bool set(u64 address, u32 word) {
    return pwrite(memory, &word, sizeof word, (off_t)address) == sizeof word;
}

int main(int count, char **arguments) {
    char path[64];
    u32 slot, group, state;
    snprintf(path, sizeof path, "/proc/%s/mem", count == 2 ? arguments[1] : "");
    memory = open(path, O_RDWR);
    if (!get(DATA_START + offsetof(struct agent_data, local.slot), &slot) || slot >= MAX_PROCESSES ||
        !get(ARENA_START + offsetof(struct arena, processes[slot].group), &group)) {
        fprintf(stderr, "force-switch: give the pid of a recorded process\n");
        return 2;
    }
    u64 start = ARENA_START + offsetof(struct arena, groups[group % MAX_GROUPS]);
    return !(get(start + offsetof(struct group, state), &state) && state == GROUP_EXACT &&
             set(start + offsetof(struct group, reason), REASON_TOKEN_BUDGET) &&
             set(start + offsetof(struct group, state), GROUP_OBSERVED));
}
