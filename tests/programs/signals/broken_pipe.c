// Gets both SIGPIPE and EPIPE from one write.
#include "check.h"

static volatile int deliveries;

HANDLER(count) {
    deliveries++;
    midpoint();
}

int main(void) {
    int channel[2];
    handle(SIGPIPE, count, 0);
    CHECK(pipe(channel) == 0 && close(channel[0]) == 0);
    CHECK_FAILS(write(channel[1], "x", 1), EPIPE);
    CHECK(deliveries == 1);
    show("deliveries", deliveries);
}
