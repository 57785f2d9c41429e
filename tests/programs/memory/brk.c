// Grows and shrinks the heap, and finds zeros where it grows again.
#include "check.h"

int main(void) {
    show("pid", getpid());
    char *start = sbrk(16 * PAGE);
    CHECK(start != (void *)-1);
    memset(start, 1, 16 * PAGE);
    midpoint();
    CHECK(sbrk(-8 * PAGE) == start + 16 * PAGE && sbrk(MIB) == start + 8 * PAGE);
    midpoint();
    CHECK(start[0] == 1 && start[12 * PAGE] == 0);
    show("break", (long)sbrk(0));
}
