// Races with a child on a counter in shared anonymous memory.
#include "check.h"

int main(void) {
    volatile long *counter = (long *)map_memory(PAGE, MAP_SHARED, -1);
    pid_t child = fork_child();
    for (int i = 0; i < 40; i++) {
        long value = *counter;
        usleep(50);
        if (child && i == 20) {
            midpoint();
        }
        *counter = value + 1;
    }
    if (child == 0) {
        _exit(0);
    }
    CHECK(reap(child) == 0 && *counter >= 2 && *counter <= 80);
    show("total", *counter);
}
