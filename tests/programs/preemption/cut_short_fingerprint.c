// Takes a signal after writing more than a fingerprint hashes, in a round that only an unhashed page tells from the
// earlier ones. Replay's first match is then too early, and it must go back for a later one.
#include "check.h"

enum { FLOOD_PAGES = 5000, TRIAL_STEPS = 5000000, ROUND_NS = 40000000 };

static volatile struct {
    char flood[FLOOD_PAGES][PAGE];
    long rounds;
} memory;
static volatile int stop;

HANDLER(on_timer) {
    stop = 1;
}

static __attribute__((noipa)) void spin(long steps) {
    while (!stop && --steps) {
    }
}

int main(void) {
    long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    spin(TRIAL_STEPS);
    long steps = (long)TRIAL_STEPS * ROUND_NS / (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start);
    handle(SIGVTALRM, on_timer, 0);
    midpoint();
    const struct itimerval in_the_third_round = {.it_value.tv_usec = ROUND_NS / 1000 * 5 / 2};
    CHECK(setitimer(ITIMER_VIRTUAL, &in_the_third_round, NULL) == 0);
    for (int page = 0; page < FLOOD_PAGES; page++) {
        memory.flood[page][0] = 1;
    }
    while (!stop) {
        __asm__ volatile("incq %0" : "+m"(memory.rounds));
        spin(steps);
    }
    show("rounds", memory.rounds);
}
