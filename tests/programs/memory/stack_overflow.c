// Catches the overflow of its main stack on an alternate one.
#include "check.h"

#include <sys/resource.h>

static char stack[65536];
static volatile long depth;

HANDLER(report) {
    midpoint();
    CHECK(depth > 100);
    printf("depth %ld fault %p\n", depth, info->si_addr);
    _exit(0);
}

NOINLINE static long descend(void) {
    volatile char frame[1024];
    frame[0] = 1;
    return ++depth < 0 ? 0 : descend() + frame[0];
}

int main(void) {
    CHECK(setrlimit(RLIMIT_STACK, &(struct rlimit){MIB, MIB}) == 0);
    CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) == 0);
    handle(SIGSEGV, report, SA_ONSTACK);
    descend();
    return 1;
}
