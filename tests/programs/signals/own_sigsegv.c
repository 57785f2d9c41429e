// Repairs faults in its own SIGSEGV handler, as a garbage collector's write barrier does.
#include "check.h"

static char *pages;
static volatile int faults;

HANDLER(repair) {
    CHECK(info->si_code == SEGV_ACCERR && info->si_addr == pages + faults * PAGE + 7);
    CHECK(mprotect(pages + faults * PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    if (++faults == 4) {
        midpoint();
    }
}

int main(void) {
    pages = map_memory(8 * PAGE, MAP_PRIVATE, -1);
    CHECK(mprotect(pages, 8 * PAGE, PROT_READ) == 0);
    handle(SIGSEGV, repair, 0);
    for (int i = 0; i < 8; i++) {
        ((volatile char *)pages)[i * PAGE + 7] = 1;
    }
    CHECK(faults == 8);
    show("pages", (long)pages);
}
