// Enters a second handler from inside the first.
#include "check.h"

static char order[8];
static volatile int length;

HANDLER(inner) {
    CHECK(is_blocked(SIGUSR1) && is_blocked(SIGUSR2));
    order[length++] = 'b';
    midpoint();
}

HANDLER(outer) {
    order[length++] = 'a';
    kill(getpid(), SIGUSR2);
    order[length++] = 'c';
}

int main(void) {
    handle(SIGUSR1, outer, 0);
    handle(SIGUSR2, inner, 0);
    kill(getpid(), SIGUSR1);
    CHECK(strcmp(order, "abc") == 0);
    puts(order);
}
