// Computes recursively, so that mostly the stack tells two moments apart.
#include "check.h"

#include "busy.h"

NOINLINE static long fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static long loop(void) {
    static volatile int depth = 22;
    do {
        CHECK(fibonacci(depth) == 17711);
        progress++;
    } while (!stop);
    return progress;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
