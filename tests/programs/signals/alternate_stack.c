// Runs a handler on the alternate stack that it asked for.
#include "check.h"

static char stack[65536];
static volatile long depth;

HANDLER(inspect) {
    stack_t current;
    CHECK(sigaltstack(NULL, &current) == 0 && current.ss_flags == SS_ONSTACK && current.ss_sp == stack);
    CHECK_FAILS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
    midpoint();
    depth = (uintptr_t)stack + sizeof stack - (uintptr_t)&current;
}

int main(void) {
    stack_t wanted = {.ss_sp = stack, .ss_size = sizeof stack}, before;
    CHECK(sigaltstack(&wanted, &before) == 0 && before.ss_flags == SS_DISABLE);
    handle(SIGUSR1, inspect, SA_ONSTACK);
    raise(SIGUSR1);
    CHECK(depth > 0 && depth < (long)sizeof stack);
    show("depth", depth);
}
