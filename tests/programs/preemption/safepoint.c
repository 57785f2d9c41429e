// Stops a computing thread by protecting a page that it polls, as a JVM does.
#include "check.h"

static volatile char *poll_page;
static volatile long iterations;
static volatile int stopped;

HANDLER(arrive) {
    CHECK(info->si_addr == poll_page);
    stopped = 1;
    CHECK(mprotect((void *)poll_page, PAGE, PROT_READ) == 0);
}

static void *compute(UNUSED void *argument) {
    while (!stopped) {
        iterations += 1 + *poll_page;
    }
    return NULL;
}

int main(void) {
    poll_page = map_memory(PAGE, MAP_PRIVATE, -1);
    handle(SIGSEGV, arrive, 0);
    pthread_t thread = start_thread(compute, NULL);
    sleep_ms(5);
    midpoint();
    CHECK(mprotect((void *)poll_page, PAGE, PROT_NONE) == 0);
    join_thread(thread);
    show("iterations", iterations);
}
