// Samples the interrupted address and a register from a CPU-time timer, as a profiler does.
#include "check.h"

static volatile long addresses, values;
static volatile int ticks;

HANDLER(sample) {
    addresses += SAVED_REGISTER(REG_RIP);
    values ^= SAVED_REGISTER(REG_RBX);
    if (++ticks == 2) {
        midpoint();
    }
}

int main(void) {
    handle(SIGPROF, sample, SA_RESTART);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 4000}, {0, 4000}}, NULL) == 0);
    uint64_t state = 1;
    while (ticks < 4) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+b"(state));
    }
    mask_signal(SIG_BLOCK, SIGPROF);
    printf("%lx %lx %lx\n", addresses, values, state);
}
