// Crashes by calling an address where nothing is mapped.
// exit: 139
#include "check.h"

static void (*volatile target)(void) = (void (*)(void))0x1234;

int main(void) {
    show("pid", getpid());
    midpoint();
    target();
}
