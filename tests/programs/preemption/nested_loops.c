// Runs unoptimised nested loops, whose counters live on the stack and whose inner state repeats.
// flags: -O0
#include "check.h"

#include "busy.h"

static long loop(void) {
    long outer = 0;
    do {
        for (int middle = 0; middle < 100; middle++) {
            for (int inner = 0; inner < 100; inner++) {
            }
        }
        outer++;
    } while (!stop);
    return outer;
}

int main(void) {
    CHECK(run_busy(loop) > 0);
}
