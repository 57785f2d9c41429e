// Ends by SIGKILL, with no chance to finish anything.
// exit: 137
#include "check.h"

int main(void) {
    show("pid", getpid());
    midpoint();
    show("time", clock_ns(CLOCK_REALTIME));
    kill(getpid(), SIGKILL);
}
