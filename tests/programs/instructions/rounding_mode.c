// Keeps its own rounding mode in each thread, and gets the default in a handler.
#include "check.h"

#include <xmmintrin.h>

HANDLER(inspect) {
    CHECK(_MM_GET_ROUNDING_MODE() == _MM_ROUND_NEAREST);
}

static void *round_down(UNUSED void *argument) {
    _MM_SET_ROUNDING_MODE(_MM_ROUND_DOWN);
    midpoint();
    sleep_ms(1);
    CHECK(_MM_GET_ROUNDING_MODE() == _MM_ROUND_DOWN);
    return NULL;
}

int main(void) {
    _MM_SET_ROUNDING_MODE(_MM_ROUND_UP);
    handle(SIGUSR1, inspect, 0);
    raise(SIGUSR1);
    join_thread(start_thread(round_down, NULL));
    CHECK(_MM_GET_ROUNDING_MODE() == _MM_ROUND_UP);
    show("control", _mm_getcsr());
}
