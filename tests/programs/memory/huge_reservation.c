// Reserves four terabytes and touches five pages.
#include "check.h"

#define TIB (1L << 40)

int main(void) {
    char *space = mmap(NULL, 4 * TIB + PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(space != MAP_FAILED, "that much address space");
    for (int i = 0; i <= 4; i++) {
        CHECK(mprotect(space + i * TIB, PAGE, PROT_READ | PROT_WRITE) == 0);
        space[i * TIB] = i + 1;
        if (i == 2) {
            midpoint();
        }
    }
    for (int i = 0; i <= 4; i++) {
        CHECK(space[i * TIB] == i + 1);
    }
    show("space", (long)space);
}
