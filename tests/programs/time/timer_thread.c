// Has glibc start a thread when a timer expires.
#include "check.h"

static int done[2];

static void expire(union sigval value) {
    show("thread", gettid());
    midpoint();
    send_byte(done[1], value.sival_int);
}

int main(void) {
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = expire, .sigev_value.sival_int = 5};
    CHECK(pipe(done) == 0 && timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 1000000}}, NULL) == 0);
    CHECK(receive_byte(done[0]) == 5);
}
