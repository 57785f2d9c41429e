// Gets the remaining time of a sleep that fails with EINTR.
#include "check.h"

HANDLER(tick) {
    CHECK(info->si_code == SI_KERNEL);
}

int main(void) {
    struct timespec wanted = {100, 0}, left = {0, 0};
    handle(SIGALRM, tick, SA_RESTART);
    alarm_every_ms(2);
    CHECK_FAILS(nanosleep(&wanted, &left), EINTR);
    alarm_every_ms(0);
    midpoint();
    CHECK(left.tv_sec > 0 && left.tv_sec <= 100);
    show("left", left.tv_nsec);
}
