// Crashes in a second thread while the first waits for it.
// exit: 139
#include "check.h"

static int *volatile nowhere;

static void *crash(UNUSED void *argument) {
    show("thread", gettid());
    midpoint();
    *nowhere = 1;
    return NULL;
}

int main(void) {
    join_thread(start_thread(crash, NULL));
}
