// Restarts a read after each signal, until the handler supplies the data.
#include "check.h"

static int channel[2];
static volatile int ticks;

HANDLER(tick) {
    if (++ticks == 2) {
        midpoint();
    }
    if (ticks == 3) {
        send_byte(channel[1], 'r');
    }
}

int main(void) {
    CHECK(pipe(channel) == 0);
    handle(SIGALRM, tick, SA_RESTART);
    alarm_every_ms(2);
    CHECK(receive_byte(channel[0]) == 'r');
    alarm_every_ms(0);
    show("ticks", ticks);
}
