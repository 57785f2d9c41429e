// Makes calls that write to memory and then fail.
// differs: the agent's timers take ids too
#include "check.h"

int main(void) {
    char *memory = map_memory(4 * PAGE, MAP_PRIVATE, -1);
    unsigned char resident[4] = {8, 8, 8, 8};
    memory[0] = 1;
    midpoint();
    CHECK(munmap(memory + 2 * PAGE, PAGE) == 0);
    CHECK_FAILS(mincore(memory, 4 * PAGE, resident), ENOMEM);
    CHECK(resident[0] <= 1 && resident[2] == 8);
    show("resident", digest(resident, sizeof resident));

    // The CPU clock of a process that cannot exist.
    int clock = ~10000000 * 8 + 2, timer = -1;
    CHECK_FAILS(syscall(SYS_timer_create, clock, NULL, &timer), EINVAL);
    show("timer", timer);
}
