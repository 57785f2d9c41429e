// Closes everything above stderr, and then gets the lowest numbers in order.
#include "check.h"

int main(void) {
    closefrom(3);
    midpoint();
    for (int expected = 3; expected < 40; expected++) {
        CHECK(open("/dev/null", O_RDONLY) == expected);
    }
    CHECK(close(7) == 0 && dup(0) == 7);
    show("pid", getpid());
}
