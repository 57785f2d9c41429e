// Takes timer signals in a loop that makes no calls.
#include "check.h"

static volatile long iterations, samples[5];
static volatile int ticks;

HANDLER(sample) {
    if (ticks < 5) {
        samples[ticks++] = iterations;
    }
}

int main(void) {
    handle(SIGALRM, sample, 0);
    alarm_every_ms(4);
    while (ticks < 2) {
        iterations++;
    }
    midpoint();
    while (ticks < 5) {
        iterations++;
    }
    alarm_every_ms(0);
    for (int i = 0; i < 5; i++) {
        show("sample", samples[i]);
    }
    CHECK(samples[4] <= iterations);
}
