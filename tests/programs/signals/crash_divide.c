// Crashes by dividing by zero.
// exit: 136
#include "check.h"

static volatile int zero;

int main(void) {
    show("pid", getpid());
    midpoint();
    show("quotient", getpid() / zero);
}
