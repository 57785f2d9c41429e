// Keeps making calls while a child sends it hundreds of queued signals.
#include "check.h"

static volatile int received;

HANDLER(count) {
    CHECK(info->si_value.sival_int == received);
    received++;
}

int main(void) {
    handle(SIGRTMIN, count, SA_RESTART);
    pid_t self = getpid(), child = fork_child();
    if (child == 0) {
        for (int i = 0; i < 300; i++) {
            CHECK(sigqueue(self, SIGRTMIN, (union sigval){.sival_int = i}) == 0);
            if (i == 150) {
                midpoint();
            }
        }
        _exit(0);
    }
    long calls = 0;
    for (; received < 300; calls++) {
        CHECK(getpid() == self);
        if (calls % 64 == 0) {
            usleep(50);
        }
    }
    CHECK(reap(child) == 0);
    show("calls", calls);
}
