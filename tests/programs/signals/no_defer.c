// Re-enters one handler, with SA_NODEFER.
#include "check.h"

static volatile int depth;

HANDLER(recurse) {
    if (++depth < 5) {
        raise(number);
        CHECK(depth == 5);
    } else {
        midpoint();
    }
}

int main(void) {
    handle(SIGUSR1, recurse, SA_NODEFER);
    raise(SIGUSR1);
    CHECK(depth == 5);
    show("depth", depth);
}
