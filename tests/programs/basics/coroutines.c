// Makes calls on a stack of its own, switching with swapcontext.
#include "check.h"

#include <ucontext.h>

static ucontext_t caller, coroutine;
static int64_t latest_ns;

static void produce(void) {
    for (int i = 0;; i++) {
        latest_ns = clock_ns(CLOCK_MONOTONIC);
        if (i == 1) {
            midpoint();
        }
        CHECK(swapcontext(&coroutine, &caller) == 0);
    }
}

int main(void) {
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack.ss_sp = map_memory(16 * PAGE, MAP_PRIVATE, -1);
    coroutine.uc_stack.ss_size = 16 * PAGE;
    makecontext(&coroutine, produce, 0);
    for (volatile int i = 0; i < 3; i++) {
        latest_ns = 0;
        CHECK(swapcontext(&caller, &coroutine) == 0 && latest_ns > 0);
        show("time", latest_ns);
    }
}
