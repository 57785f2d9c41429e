// Ends one child in an endless loop with SIGTERM, and another with SIGKILL.
#include "check.h"

static void end_spinner(int number) {
    int ready[2];
    CHECK(pipe(ready) == 0);
    pid_t child = fork_child();
    if (child == 0) {
        send_byte(ready[1], 1);
        for (volatile long i = 0;; i++) {
        }
    }
    receive_byte(ready[0]);
    sleep_ms(3);
    CHECK(kill(child, number) == 0 && reap(child) == 128 + number);
    show("ended", child);
}

int main(void) {
    end_spinner(SIGTERM);
    midpoint();
    end_spinner(SIGKILL);
}
