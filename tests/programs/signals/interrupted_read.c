// Has a timer interrupt a blocked read with EINTR.
#include "check.h"

static volatile int ticks;

HANDLER(tick) {
    ticks++;
}

int main(void) {
    int channel[2];
    char byte;
    CHECK(pipe(channel) == 0);
    handle(SIGALRM, tick, 0);
    alarm_every_ms(2);
    midpoint();
    CHECK_FAILS(read(channel[0], &byte, 1), EINTR);
    alarm_every_ms(0);
    CHECK(ticks > 0);
    show("ticks", ticks);
}
