// Ends the process from a second thread while the others are blocked.
// exit: 7
#include "check.h"

static void *block(UNUSED void *argument) {
    pause();
    _exit(1);
}

static void *leave(UNUSED void *argument) {
    sleep_ms(2);
    midpoint();
    show("leaving", gettid());
    exit(7);
}

int main(void) {
    start_thread(block, NULL);
    join_thread(start_thread(leave, NULL));
    return 1;
}
