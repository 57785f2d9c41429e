// Has SS_AUTODISARM switch the alternate stack off while a handler runs on it.
#include "check.h"

#define AUTODISARM ((int)(1U << 31))
static char stack[65536];

HANDLER(inspect) {
    stack_t current;
    CHECK(sigaltstack(NULL, &current) == 0 && (current.ss_flags & SS_DISABLE));
    CHECK((uintptr_t)&current - (uintptr_t)stack < sizeof stack);
    midpoint();
}

int main(void) {
    stack_t wanted = {.ss_sp = stack, .ss_flags = AUTODISARM, .ss_size = sizeof stack}, after;
    CHECK(sigaltstack(&wanted, NULL) == 0);
    handle(SIGUSR1, inspect, SA_ONSTACK);
    raise(SIGUSR1);
    CHECK(sigaltstack(NULL, &after) == 0 && after.ss_sp == stack && after.ss_flags == AUTODISARM);
    show("stack", (long)after.ss_sp);
}
