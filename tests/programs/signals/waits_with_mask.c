// Lets a pending signal in only during ppoll, pselect and epoll_pwait.
#include "check.h"

#include <poll.h>
#include <sys/epoll.h>

static volatile int deliveries;

HANDLER(count) {
    if (++deliveries == 2) {
        midpoint();
    }
}

int main(void) {
    sigset_t none;
    struct epoll_event event;
    sigemptyset(&none);
    handle(SIGUSR1, count, SA_RESTART);
    mask_signal(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    CHECK_FAILS(ppoll(NULL, 0, NULL, &none), EINTR);
    raise(SIGUSR1);
    CHECK_FAILS(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
    raise(SIGUSR1);
    CHECK_FAILS(epoll_pwait(epoll_create1(0), &event, 1, -1, &none), EINTR);
    CHECK(deliveries == 3 && is_blocked(SIGUSR1));
    show("deliveries", deliveries);
}
