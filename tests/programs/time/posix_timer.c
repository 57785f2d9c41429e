// Takes signals that carry a value from a POSIX timer.
#include "check.h"

static volatile int ticks, overruns;

HANDLER(tick) {
    CHECK(info->si_code == SI_TIMER && info->si_value.sival_int == 77);
    overruns += info->si_overrun;
    if (++ticks == 2) {
        midpoint();
    }
}

int main(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 77};
    struct itimerspec setting = {{0, 2000000}, {0, 2000000}};
    handle(SIGRTMIN, tick, 0);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &setting, NULL) == 0);
    while (ticks < 4) {
        pause();
    }
    CHECK(timer_gettime(timer, &setting) == 0 && timer_delete(timer) == 0);
    printf("overruns %d next %ld\n", overruns, setting.it_value.tv_nsec);
}
