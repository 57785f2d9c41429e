// Grows the main stack by megabytes, before and after the midpoint.
#include "check.h"

NOINLINE static long descend(int depth) {
    volatile char frame[PAGE];
    frame[0] = depth % 100;
    if (depth == 500) {
        midpoint();
    }
    long below = depth == 0 ? (show("deepest", (long)frame), 0) : descend(depth - 1);
    return below + frame[0];
}

int main(void) {
    CHECK(descend(999) == 49500);
}
