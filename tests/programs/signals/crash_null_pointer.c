// Crashes by writing through a null pointer.
// exit: 139
#include "check.h"

static int *volatile nowhere;

int main(void) {
    show("pid", getpid());
    midpoint();
    *nowhere = 1;
}
