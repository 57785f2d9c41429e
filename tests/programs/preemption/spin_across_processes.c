// Spins in a child on shared memory that the parent changes.
#include "check.h"

int main(void) {
    volatile long *shared = (long *)map_memory(PAGE, MAP_SHARED, -1);
    pid_t child = fork_child();
    if (child == 0) {
        while (!shared[0]) {
            shared[1]++;
        }
        _exit(0);
    }
    while (!shared[1]) {
    }
    show("seen", shared[1]);
    midpoint();
    shared[0] = 1;
    CHECK(reap(child) == 0);
    show("final", shared[1]);
}
